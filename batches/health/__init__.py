"""Each feed's health: the watchers' verdicts on stored captures, alerts, new normals and repairs."""
