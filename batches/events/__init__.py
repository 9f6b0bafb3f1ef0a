"""The outbox: say what happened, in the transaction where it happens."""

from .outbox import of_findings, of_incidents, of_stores_findings, record

__all__ = ["of_findings", "of_incidents", "of_stores_findings", "record"]
