"""The preflight of a race's finalists, each in a folder of its own under `preflight/`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...diagnosis.preflight.card import Card
from ...diagnosis.preflight.routine import IMPERFECT
from ...files.documents import read_json, validate
from ...files.errors import InputError
from ...files.paths import file_stem
from ...policies.source import PolicySource
from ...sim.model import Physics
from ..preflight.folder import DOCUMENT, REPORT
from ..preflight.running import HANG_TIMEOUT_S, run_preflight
from .outcome import Preflight
from .request import PickRequest


def _stored_card(folder: Path, policy: PolicySource) -> Card | None:
    with suppress(InputError, LookupError, TypeError):  # Then the preflight is run again.
        document = read_json(folder / DOCUMENT)["policies"][0]
        for finding in document["findings"]:
            del finding["command"]
        card = validate(Card, document)
        is_whole = (folder / REPORT).exists() and not card.finding("lost")
        return card if card.digest == policy.digest and is_whole else None
    return None


def preflight_of(
    request: PickRequest, policy: PolicySource, on_progress: Callable[[float], object]
) -> Preflight:
    """Runs a finalist's preflight, unless the folder has it."""
    place = Path("preflight", file_stem(policy.label))
    if not (card := _stored_card(request.folder / place, policy)):
        (card,) = run_preflight(
            [policy],
            request.campaign.robot,
            request.folder / place,
            conditions=request.suite_options.conditions(Physics(), IMPERFECT),
            jobs=request.options.jobs,
            hang_timeout_s=max(request.options.hang_timeout, HANG_TIMEOUT_S),
            on_progress=on_progress,
        )
    return Preflight(level=card.level, summary=card.summary, report=(place / REPORT).as_posix())
