"""A race's outcome as tables, for the terminal and the report alike."""

from collections.abc import Sequence

from ...files.phrases import counted
from ...files.tables import Table
from .gaps import GAP_ALPHA
from .outcome import Entry, Outcome


def _table(title: str, rows: Sequence[dict[str, str]], notes: list[str]) -> Table:
    """Leaves out the columns that are empty."""
    columns = [column for column in rows[0] if any(row.get(column) for row in rows)]
    return Table(title, columns, [[row.get(c, "") for c in columns] for row in rows], notes)


def _scores(entry: Entry) -> dict[str, str]:
    parts = {part: f"{value:.2f}" for part, value in entry.parts.items()}
    return {"checkpoint": entry.policy, "score (95%)": entry.score_text, **parts}


def short_list_table(outcome: Outcome) -> Table:
    """Returns a row for each of the leading finalists."""
    entries, level = outcome.short_list, f"{1 - GAP_ALPHA:.0%}"
    rows = [
        _scores(entry)
        | {
            f"gap to the first ({level})": entry.gap.describe() if entry.gap else "",
            "verdict": entry.verdict(outcome.unit),
            "better at": ", ".join(entry.better_at),
            "preflight": entry.preflight.level if entry.preflight else "",
        }
        for entry in entries
    ]
    notes = []
    if any(entry.gap for entry in entries):
        notes.append(
            f"They met the same {counted(outcome.cases_played, outcome.unit)}. A tie is a gap "
            "whose interval includes 0."
        )
    if any(entry.better_at for entry in entries):
        notes.append(
            "By the same test, a checkpoint is better at the parts where it beats the first, and "
            "the first at those where it is highest and beats some."
        )
    return _table(f"Short list of {outcome.title}", rows, notes)


def race_tables(outcome: Outcome) -> list[Table]:
    """Returns the short list, after a table of the other checkpoints that have a score."""
    short_list = short_list_table(outcome)
    short_list.notes += [*outcome.notes, outcome.effort]
    rows = [
        _scores(entry) | {"runs": str(entry.runs), "verdict": entry.verdict(outcome.unit)}
        for entry in outcome.checkpoints
        if not entry.problem and entry not in outcome.short_list
    ]
    return [_table("Not on the short list", rows, []), short_list] if rows else [short_list]
