"""Errors, typed YAML and JSON, atomic writes, downloads and the Hub. Nothing here loads MuJoCo."""

__all__: list[str] = []
