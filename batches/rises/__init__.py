"""Alerts that a regular price rose."""
