"""Bytes to rows of cells, for each kind of file."""
