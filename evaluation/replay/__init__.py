"""Measure the feed watchers on staged breaks and ordinary days."""
