"""What the pages, the admin and the API share."""
