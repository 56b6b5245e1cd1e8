"""The preflight of a race's finalists, each in a folder of its own under `preflight/`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...diagnosis.preflight import card
from ...diagnosis.preflight.imperfect import usual_imperfections
from ...diagnosis.routine import Subject
from ...files.documents import read_json_as
from ...files.errors import InputError
from ...files.paths import file_stem
from ...policies.source import PolicySource
from ...sim.conditions import Conditions
from ...sim.model import Physics
from ..campaign.results import ResultFolder
from ..reports.pages import REPORT
from ..reports.preflight import DOCUMENT, write_preflight
from .outcome import Preflight
from .request import PickRequest


def _stored_card(folder: Path, policy: PolicySource, conditions: Conditions) -> card.Card | None:
    with suppress(InputError, ValueError):  # Then the preflight is run again.
        stored = read_json_as(card.Preflight, folder / DOCUMENT)
        (found,) = stored.policies
        is_whole = (folder / REPORT).exists() and not found.finding("lost")
        if is_whole and found.digest == policy.digest and stored.imperfect_robot == conditions:
            return found
    return None


def preflight_of(
    request: PickRequest, policy: PolicySource, on_progress: Callable[[float], object]
) -> Preflight:
    """Runs a finalist's preflight under the race's flags, unless the folder has that very one."""
    place = Path("preflight", file_stem(policy.label))
    folder = request.folder / place
    usual = usual_imperfections(request.campaign.robot)
    conditions = request.suite_options.conditions(Physics(), usual)
    if not (found := _stored_card(folder, policy, conditions)):
        # Training may have overwritten the original by now.
        subject = Subject(ResultFolder(request.folder).kept_copy(policy), request.campaign.robot)
        written = write_preflight([subject], conditions, request.options, folder, on_progress)
        (found,) = written.preflight.policies
    return Preflight(
        level=found.level,
        summary=found.summary,
        failures=[
            f"{each.title}: {each.figure}" for each in found.findings if each.level == "fail"
        ],
        report=(place / REPORT).as_posix(),
    )
