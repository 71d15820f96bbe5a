"""Importing a module of cases adds them to CASES."""

from differential import basics
from differential.transcript import CASES, Transcript

__all__ = ["CASES", "Transcript", "basics"]
