"""Invented batch records whose faults are known, because they were put there."""

from .agreement import Disagreement, disagreements
from .generator import DEFAULT_SEED, generate, long_record
from .labelling import case_of, labels_of
from .layouts import LAYOUTS, render

__all__ = [
    "DEFAULT_SEED",
    "LAYOUTS",
    "Disagreement",
    "case_of",
    "disagreements",
    "generate",
    "labels_of",
    "long_record",
    "render",
]
