"""The product's logic as pure functions: no database, no clock, no network."""
