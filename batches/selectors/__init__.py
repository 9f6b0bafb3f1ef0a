"""Read-only answers for the pages, the exports and the API."""
