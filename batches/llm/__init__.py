"""Calls to a language model's server. What is sent, and what is believed, is decided in batches.readers.model."""
