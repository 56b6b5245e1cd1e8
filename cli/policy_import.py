"""`surefoot policies import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from ..files.documents import split_commas
from ..files.errors import InputError, error_context
from ..files.names import as_argument, command_line
from ..policies import catalogue
from ..policies.importers.conversion import UnknownWiringError
from ..policies.importers.export import ImportOptions
from ..policies.lookup import PolicyFinder, only_one
from ..policies.run_folders import NETWORK_SUFFIXES
from ..policies.writing import write_policy
from ..sim.robots import find_robot
from . import options
from .output import notify, warn

if TYPE_CHECKING:
    from ..policies.tracing.imported import Imported


def import_(
    path: str | None = None,
    /,
    *arguments: str,
    output: options.Output,
    robot: options.Robot = None,
    trace: Path | None = None,
    python: str | None = None,
    command: str | None = None,
    program: str | None = None,
    buttons: str | None = None,
    sticks: str | None = None,
    clock: Literal["virtual", "wall"] | None = None,
    joints: str | None = None,
    term: Annotated[tuple[str, ...], Parameter(consume_multiple=False)] = (),
    trust_code: options.TrustCode = False,
) -> int:
    """Write an editable, commented policy.yaml, with its weights beside it.

    The wiring comes from an export's files, from a MuJoCo script, which is run, or from a trace.
    Exits with 1 if what was learnt from a script or a trace does not give its targets.

    Parameters
    ----------
    path
        An export's folder or file, a script, a bare network, a Hub id, or a catalogue name.
    arguments
        The script's own arguments, after --.
    output
        The folder to write.
    robot
        The robot to run it on, which the new folder remembers. Default: the policy's own.
    trace
        A CSV or NPZ file with the states, inputs and outputs of a run of this network.
    python
        The interpreter in which the script runs. Default: Surefoot's own.
    command
        The script's variable that holds its velocity command, or three of them with commas.
    program
        The command that starts a deploy program on Unitree's SDK 2, in place of a path.
    buttons
        What starts the program: unitree_rl_gym, unitree_rl_lab, holosoma, rl_sar, none, or a
        sequence such as start,2s,A.
    sticks
        VX,VY,WZ: the speeds that the program takes a full stick to mean.
    clock
        Default: virtual for a program on the Python SDK, and wall for any other.
    joints
        The joints in the network's order, separated by commas, if the files do not give it.
    term
        THEIRS=OURS says what an unknown observation term is. Can be repeated.
    """
    if program is not None:
        if path or arguments or trace or python or command or joints or term:
            raise InputError("--program takes its whole command in quotes, and goes with no path")
        if not (robot and buttons):
            raise InputError(
                "--program needs --robot, and the --buttons that start it, such as start,2s,A"
            )
        return _import_program(program, output, robot, buttons, sticks, clock)
    if buttons or sticks or clock:
        raise InputError("--buttons, --sticks and --clock go only with --program")
    if path is None:
        raise InputError("name what to import: an export, a network, a script, or a --program")
    if not all("=" in pair for pair in term):
        raise InputError("--term should look like their_name=base_ang_vel")
    terms = {theirs: ours for theirs, _, ours in (pair.partition("=") for pair in term)}
    file, given = Path(path).expanduser(), find_robot(robot, notify) if robot else None
    is_script, is_network = file.suffix.lower() == ".py", file.suffix.lower() in NETWORK_SUFFIXES
    if not is_script and (arguments or python or command):
        raise InputError("--python, --command and further arguments go only with a .py script")
    if (is_script or trace) and (joints or term):
        raise InputError("--joints and --term do not apply, since the wiring is learnt")
    if trace and not (is_network and given):
        raise InputError("--trace goes with a network's file, and with --robot")
    if is_script:
        from ..policies.tracing.from_script import import_script
        from ..policies.tracing.script import ScriptCall

        notify(f"Running {path}, without a window or the network.")
        call = ScriptCall(file, arguments, python, split_commas(command))
        return _report(import_script(call, output, given, notify), output, "script")
    if trace and given:
        from ..policies.tracing.from_trace import import_trace

        return _report(import_trace(file, trace, output, given), output, "trace")
    settings = ImportOptions(given, split_commas(joints), terms, maps_joints=True)
    try:
        _write_export(path, output, PolicyFinder(settings, trust_code=trust_code), robot)
    except UnknownWiringError:
        if not (given and is_network):
            raise
        from ..policies.tracing.from_network import import_network

        with error_context(file):
            _report(import_network(file, output, given, settings.joints), output, "")
    return 0


def _import_program(
    command: str, output: Path, robot: str, buttons: str, sticks: str | None, clock: str | None
) -> int:
    from ..policies.program_import import ProgramCall, import_program

    call = ProgramCall(command, buttons, sticks, clock)
    source, report = import_program(call, output, find_robot(robot, notify), notify)
    print("\n".join(report.summary()))
    warn(*report.warnings(), *(f"Assumed: {text}." for text in source.assumed.values()))
    print(f"Wrote {output / 'policy.yaml'}. To drive it: {command_line(_as_typed(output))}")
    return 0


def _as_typed(output: Path) -> str | Path:
    return as_argument(output) if catalogue.is_meant_by(str(output)) else output


def _write_export(path: str, output: Path, finder: PolicyFinder, robot: str | None) -> None:
    source = only_one(finder.find(path), path)
    has_robot = finder.stated_robot(source) and not source.file.manipulator
    robot_source = finder.settle_robot([source], notify) if has_robot else None
    if not has_robot:
        for note in finder.notes:
            notify(note)
    written = write_policy(source, output, robot_source)
    assumed = f", with {len(source.assumed)} values marked ASSUMED" if source.assumed else ""
    notify(f"Wrote {written}{assumed}")
    command: list[str | Path] = ["policies", "check", _as_typed(output)]
    if source.file.manipulator:
        command = ["bench", "manipulation", _as_typed(output)]
        if robot:
            command += ["--robot", robot]
    notify(f"Next: {command_line(*command)}")


def _report(imported: "Imported", output: Path, original: str) -> int:
    source, proof, notes = imported
    for note in notes:
        print(note)
    for heading, entries in (("Assumed", source.assumed), ("Not applied", source.not_applied)):
        for key, text in entries.items():
            print(f"{heading}, {key}: {text}.")
    if proof:
        torques = (
            ""
            if proof.torque_error_nm is None
            else f", and torques by {proof.torque_error_nm:.1e} N·m"
        )
        print(
            f"Over {proof.ticks} ticks, targets differ from the {original}'s by at most "
            f"{proof.target_error_rad:.1e} rad ({proof.worst_joint}){torques}."
        )
    path, folder = output / "policy.yaml", _as_typed(output)
    if not source.file.draft:
        print(f"Proven. Wrote {path}. To drive it: {command_line(folder)}")
        return 0
    check = command_line("policies", "check", folder)
    print(f"Wrote {path} as a draft, which cannot be scored: {source.file.draft}.")
    print(f"Correct it, and remove its `draft`. To try it: {check}")
    return 1
