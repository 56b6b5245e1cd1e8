"""A preflight's folder: `preflight.json`, `report.html`, `recordings/` and `inputs/`."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...diagnosis.preflight.card import Card, Finding, worst_level
from ...diagnosis.preflight.routine import Conditions
from ...files.atomic import write_bytes, write_json, write_text
from ...files.documents import read_json
from ...files.errors import InputError, error_context
from ...files.versions import versions
from ...policies.source import PolicySource
from ...sim.robots import RobotSource, load_robot

DOCUMENT, REPORT = "preflight.json", "report.html"


def replay_command(folder: Path, finding: Finding) -> str | None:
    """Returns the command that opens a finding's recording."""
    if finding.recording is None:
        return None
    path = (folder / finding.recording).as_posix()
    return shlex.join(["surefoot", "replay", f"./{path}" if path.startswith("-") else path])


def document_of(
    cards: Sequence[Card], robot: RobotSource, conditions: Conditions, folder: Path
) -> dict[str, Any]:
    """Returns the cards as JSON data, with commands that look for the recordings in `folder`."""
    documents = [card.model_dump(mode="json") for card in cards]
    for card, document in zip(cards, documents, strict=True):
        for finding, entry in zip(card.findings, document["findings"], strict=True):
            entry["command"] = replay_command(folder, finding)
    return {
        "format": 1,
        "level": worst_level(card.level for card in cards),
        "robot": robot.file.name,
        "motor_model": load_robot(robot).motors.description,
        "imperfect_robot": conditions.model_dump(),
        "versions": versions(),
        "policies": documents,
    }


def require_room(folder: Path, labels: Sequence[str]) -> None:
    """Refuses a folder in which a preflight of these policies would replace other results."""
    if (folder / DOCUMENT).is_file():
        try:
            earlier = {card["policy"] for card in read_json(folder / DOCUMENT)["policies"]}
        except (KeyError, TypeError):
            raise InputError(f"{folder / DOCUMENT} is damaged; choose another --out") from None
        if others := sorted(map(str, earlier.difference(labels))):
            raise InputError(
                f"{folder} holds the preflight of {', '.join(others)}; choose another --out"
            )
    elif (folder / REPORT).exists() or any(folder.glob("runs.*")):
        raise InputError(f"{folder} holds other results; choose another --out")


def write_folder(
    folder: Path,
    cards: Sequence[Card],
    policies: Sequence[PolicySource],
    robot: RobotSource,
    conditions: Conditions,
    recordings: Mapping[str, bytes],
    page: str,
) -> None:
    """Writes a preflight's files. The user's own policy and robot files are kept for replays."""
    with error_context(folder):
        for files in filter(None, (robot.own, *(policy.all_files for policy in policies))):
            files.keep_in(folder / "inputs")
        for name, content in recordings.items():
            write_bytes(folder / name, content)
        write_json(folder / DOCUMENT, document_of(cards, robot, conditions, Path()))
        write_text(folder / REPORT, page)
