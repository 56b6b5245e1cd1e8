"""Observation terms. Each module here registers its own, as `term.py` explains."""

from .term import TERMS, Signal, TermContext, build_signal, register_term

__all__ = ["TERMS", "Signal", "TermContext", "build_signal", "register_term"]
