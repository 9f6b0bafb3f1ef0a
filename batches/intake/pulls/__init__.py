"""Fetch a feed's files from a web address, an SFTP folder or a bucket."""
