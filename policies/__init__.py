"""Policy files, their networks and importers, and the catalogue."""

from .adapter import Adapter
from .runtime.terms import Signal, TermContext, register_term

__all__ = ["Adapter", "Signal", "TermContext", "register_term"]
