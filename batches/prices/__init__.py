"""What prices should be, and what they have been."""
