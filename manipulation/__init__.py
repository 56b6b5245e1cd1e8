"""Few-shot manipulation: the AXIS protocol on scenes of our own."""

__all__: list[str] = []
