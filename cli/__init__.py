"""One thin module for each command. The commands are public; these functions are not."""

__all__: list[str] = []
