"""Plumbing that knows nothing of prices."""
