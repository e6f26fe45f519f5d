"""Writing the entity-anchored script."""
