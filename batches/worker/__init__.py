"""Running jobs, and deleting old files."""
