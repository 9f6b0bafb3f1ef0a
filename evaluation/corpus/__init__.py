"""Invented batch records whose faults are known, because they were put there."""
