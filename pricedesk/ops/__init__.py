"""Serving, probes and backups."""
