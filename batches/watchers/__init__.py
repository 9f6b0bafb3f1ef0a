"""Judge a capture before it is trusted."""
