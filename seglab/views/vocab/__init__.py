"""A vocabulary as `charts` and a `summary`, and a batch as `grids`."""
