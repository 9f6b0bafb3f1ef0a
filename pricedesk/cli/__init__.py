"""The command line's entry point and what it prints."""
