"""Suites, the campaign runner, statistics and reports."""

__all__: list[str] = []
