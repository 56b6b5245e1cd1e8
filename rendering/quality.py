"""How much is spent on a picture."""

from typing import NamedTuple

from .visual_model import Detail


class Quality(NamedTuple):
    """The levels of detail, the smoothing of edges and the shadows."""

    details: tuple[tuple[float, Detail], ...]
    """Each level, with the least size in pixels from which a robot is drawn at it."""
    caster: Detail
    """The level that casts shadows."""
    samples: int
    ground_shadow_px: int
    blur_taps: int
    softness: float = 1
    self_shadow_px: int = 0
    """With 0, a robot casts no shadow on itself."""
    self_shadow_taps: int = 0

    @property
    def levels(self) -> list[Detail]:
        """Every level that it uses."""
        return list(dict.fromkeys([*(detail for _, detail in self.details), self.caster]))

    def detail_at(self, size_px: float) -> Detail:
        """The level for a robot that is so large in the picture."""
        return next(detail for least_px, detail in self.details if size_px >= least_px)


DRAFT = Quality(
    details=((200, Detail.DRAFT), (0, Detail.COARSE)),
    caster=Detail.HULLS,
    samples=0,
    ground_shadow_px=96,
    blur_taps=3,
    softness=0.6,
)
"""For `--draft`, and for the window in software GL."""
FILM = Quality(
    details=((340, Detail.FINE), (130, Detail.MEDIUM), (0, Detail.DRAFT)),
    caster=Detail.DRAFT,
    samples=4,
    ground_shadow_px=192,
    blur_taps=6,
    self_shadow_px=768,
    self_shadow_taps=3,
)
"""For videos in software GL."""
BEST = Quality(
    details=((0, Detail.FULL),),
    caster=Detail.FULL,
    samples=4,
    ground_shadow_px=384,
    blur_taps=14,
    self_shadow_px=1536,
    self_shadow_taps=10,
)
"""For figures, and for everything on a GPU."""
