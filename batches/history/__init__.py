"""What each surface has shown over time."""
