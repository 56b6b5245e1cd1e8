"""Recordings, and drawing them: the stage that the window and the video exporter share."""

__all__: list[str] = []
