"""Finding out why and when a policy fails, by searches over short trials."""

__all__: list[str] = []
