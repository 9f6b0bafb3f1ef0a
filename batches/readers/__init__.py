"""Bytes to rows. Everything here is pure: no database, no clock, no network."""
