"""Searches over short trials: check, shrink and limits."""

__all__: list[str] = []
