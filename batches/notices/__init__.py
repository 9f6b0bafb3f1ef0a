"""Tell people and programs what has happened: mail, chat and webhooks."""
