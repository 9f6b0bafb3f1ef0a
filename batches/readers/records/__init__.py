"""The batch record in its known layout."""
