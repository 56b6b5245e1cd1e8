"""The one colour that a policy has in a result folder's report, its videos and its replay."""

import itertools
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...files.errors import InputError
from ...recordings.recording import Recording
from ...rendering.runs import PALETTE
from ...rendering.surfaces import Rgb
from ..campaign.results import ResultFolder


def colours_of(recordings: Sequence[Recording]) -> list[Rgb]:
    """Returns a different colour for each run, by its policy's place in its campaign if it can."""

    @cache
    def labels_in(store: Path | None) -> list[str]:
        try:
            return ResultFolder(store.parent).read_campaign().labels if store else []
        except InputError:  # The recording lies in no result folder.
            return []

    colours: list[Rgb | None] = []
    for recording in recordings:
        labels, label = labels_in(recording.store), recording.header.setup.policy["label"]
        colour = PALETTE[labels.index(label) % len(PALETTE)] if label in labels else None
        colours.append(None if colour in colours else colour)
    spare = itertools.chain(
        (one for one in PALETTE if one not in colours), itertools.cycle(PALETTE)
    )
    return [colour or next(spare) for colour in colours]
