"""What stored files say, and whose they are."""
