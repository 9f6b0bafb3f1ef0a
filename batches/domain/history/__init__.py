"""How prices change over time, and which changes are rises."""
