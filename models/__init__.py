"""The model interface, its back ends, prices and limits."""
