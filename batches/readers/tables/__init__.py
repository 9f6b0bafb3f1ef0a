"""Rows of cells to batches, prices, promotions and the rest."""
