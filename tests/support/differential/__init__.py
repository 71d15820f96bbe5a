"""Importing a module of cases adds them to CASES."""

from differential import (
    apply,
    basics,
    custom,
    kinds,
    libraries,
    refusals,
    sequences,
    subresources,
    tables,
    websockets,
)
from differential.transcript import CASES, Transcript, contrast, converse

__all__ = [
    "CASES",
    "Transcript",
    "apply",
    "basics",
    "contrast",
    "converse",
    "custom",
    "kinds",
    "libraries",
    "refusals",
    "sequences",
    "subresources",
    "tables",
    "websockets",
]
