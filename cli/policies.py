"""The `policies` commands: list, fetch and import."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..files import assets
from ..files.documents import split_commas
from ..files.errors import InputError, UnavailableError, unknown_name
from ..files.names import as_argument, command_line
from ..files.tables import Table
from ..policies import catalogue
from ..policies.importers.export import ImportOptions
from ..policies.lookup import PolicyFinder, only_one
from ..policies.pairing import default_robot
from ..policies.policy import LoadedPolicy
from ..policies.writing import write_policy
from ..sim.robots import find_robot, load_robot
from . import options
from .check import check
from .output import notify, print_json, print_tables

policies = App(name="policies", help="List, fetch, import and check policies.")
policies.command(check)


@policies.command(name="list")
def list_(*, json: options.Json = False) -> None:
    """Show the catalogue, best first, with each policy's licence."""
    rows = [
        {
            "name": source.label,
            "title": source.file.title,
            "robot": source.file.robot,
            "role": source.file.role,
            "licence": source.file.licence.describe(),
            "commercial": not source.file.licence.restrictions,
            "downloaded": assets.is_available_offline(source.file.downloads),
            "unverified": source.file.unverified,
            "homepage": source.file.homepage,
        }
        for source in map(PolicyFinder().from_catalogue, catalogue.names())
    ]
    if json:
        return print_json(rows)
    cells = []
    for row in rows:
        weights = "ready" if row["downloaded"] else "not fetched"
        if row["unverified"]:
            weights += ", unverified"
        kind = f"{row['robot']} {row['role']}"
        cells.append([row["name"], kind, row["licence"], weights, row["title"]])
    notes = [
        "Weights are downloaded on first use. Unverified: "
        "the wiring has never been run on the real weights.",
        "A name's robot can be left out: om1 is go2_om1, as rl_lab --robot go2 is go2_rl_lab.",
    ]
    return print_tables(
        [Table("Policies", ["name", "kind", "licence", "weights", "what it is"], cells, notes)],
        text_columns=5,
    )


@policies.command
def fetch(*names: str) -> int:
    """Download catalogue policies and their robots now, for use offline.

    Parameters
    ----------
    names
        Default: all of them, skipping those that cannot be downloaded.
    """
    named = [name.lower() for name in names if name.lower() != "all"]
    for name in named:
        if not catalogue.meanings_of(name):
            raise unknown_name("policy", name, catalogue.names())
    fetched = 0
    for source in map(PolicyFinder().from_catalogue, named or catalogue.names("walker", "tracker")):
        try:
            source.folder()  # First, so that a failed download is reported without a prefix.
            LoadedPolicy(source, load_robot(default_robot(source)))
        except UnavailableError as error:
            if named:
                raise UnavailableError(f"policy {source.label}: {error}") from None
            print(f"{source.label}: unavailable: {error}", flush=True)
        else:
            fetched += 1
            print(f"{source.label}: ready ({source.file.licence.describe()})", flush=True)
    return 0 if fetched else 1


@policies.command(name="import")
def import_(
    path: str,
    /,
    *,
    output: options.Output,
    robot: options.Robot = None,
    joints: str | None = None,
    term: Annotated[tuple[str, ...], Parameter(consume_multiple=False)] = (),
    trust_code: options.TrustCode = False,
) -> None:
    """Write an editable, commented policy.yaml for an export, with its weights beside it.

    Parameters
    ----------
    path
        An export's folder or file, a Hub id, or a catalogue name.
    output
        The folder to write.
    joints
        The joints in the network's order, separated by commas, if the files do not give it.
    robot
        The robot to run it on, which the new folder remembers. Default: the policy's own.
    term
        THEIRS=OURS says what an unknown observation term is. Can be repeated.
    """
    if not all("=" in pair for pair in term):
        raise InputError("--term should look like their_name=base_ang_vel")
    terms = {theirs: ours for theirs, _, ours in (pair.partition("=") for pair in term)}
    given = ImportOptions(find_robot(robot, notify) if robot else None, split_commas(joints), terms)
    finder = PolicyFinder(given, trust_code=trust_code)
    source = only_one(finder.find(path), path)
    has_robot = finder.stated_robot(source) and not source.file.manipulator
    robot_source = finder.settle_robot([source], notify) if has_robot else None
    if not has_robot:
        for note in finder.notes:
            notify(note)
    written = write_policy(source, output, robot_source)
    assumed = f", with {len(source.assumed)} values marked ASSUMED" if source.assumed else ""
    notify(f"Wrote {written}{assumed}")
    folder = as_argument(output) if catalogue.is_meant_by(str(output)) else output
    command: list[str | Path] = ["policies", "check", folder]
    if source.file.manipulator:
        command = ["bench", "manipulation", folder]
        if robot:
            command += ["--robot", robot]
    notify(f"Next: {command_line(*command)}")
