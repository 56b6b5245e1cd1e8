"""The `policies` commands: list, fetch, import, export and check."""

from cyclopts import App

from ..files import assets
from ..files.errors import UnavailableError, unknown_name
from ..files.tables import Table
from ..policies import catalogue
from ..policies.lookup import PolicyFinder
from ..policies.pairing import default_robot
from ..policies.policy import LoadedPolicy
from ..sim.robots import load_robot
from . import options
from .check import check
from .output import print_json, print_tables
from .policy_export import export
from .policy_import import import_

policies = App(name="policies", help="List, fetch, import, export and check policies.")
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


policies.command(import_, name="import")
policies.command(export)
