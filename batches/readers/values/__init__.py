"""One cell's text to a price, a date or a code."""
