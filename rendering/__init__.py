"""Drawing robots: the stage, cameras, overlays and video."""

__all__: list[str] = []
