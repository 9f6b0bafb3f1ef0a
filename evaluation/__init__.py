"""Invented data with known faults, to show and to measure the product."""
