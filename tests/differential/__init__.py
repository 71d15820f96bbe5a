"""Importing a module of cases adds them to CASES."""

from differential import apply, basics, custom, kinds, refusals, sequences, subresources, tables
from differential.transcript import CASES, Transcript, compare

__all__ = [
    "CASES",
    "Transcript",
    "apply",
    "basics",
    "compare",
    "custom",
    "kinds",
    "refusals",
    "sequences",
    "subresources",
    "tables",
]
