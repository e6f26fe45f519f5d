from .catalog import open_backend

__all__ = ["open_backend"]
