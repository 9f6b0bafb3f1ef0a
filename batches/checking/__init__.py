"""Judge the batches of one store against its newest data."""
