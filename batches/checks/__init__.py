"""The run that checks one store."""
