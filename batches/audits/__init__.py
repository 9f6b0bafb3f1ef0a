"""Random audits of tags against the till."""
