"""The recording format, the recorder and export. Nothing here loads GL."""

__all__: list[str] = []
