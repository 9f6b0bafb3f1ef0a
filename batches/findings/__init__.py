"""The queue: findings, incidents, people's actions and their totals."""
