"""Each feed's health: verdicts on captures, lateness and alerts."""
