"""Policy files, their networks and importers, and the catalogue."""

from .adapter import Adapter

__all__ = ["Adapter"]
