"""Invented batch records whose faults are known, because they were put there."""

from .agreement import Disagreement, disagreements
from .built import BuiltItem, BuiltRecord, Contact, Shown
from .generator import DEFAULT_SEED, generate, long_record
from .labelling import case_of, labels_of
from .layouts import LAYOUTS, UNPRINTED, render

__all__ = [
    "DEFAULT_SEED",
    "LAYOUTS",
    "UNPRINTED",
    "BuiltItem",
    "BuiltRecord",
    "Contact",
    "Disagreement",
    "Shown",
    "case_of",
    "disagreements",
    "generate",
    "labels_of",
    "long_record",
    "render",
]
