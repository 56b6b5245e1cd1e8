"""The ground's shape and grip, and the robot's motors, sensors and delays."""

from imgui_bundle import imgui

from ...files.documents import validate
from ...sim.model import foot_friction
from ...sim.terrain import FLOORS, Boxes, Course, Rough, Slope, Stairs
from .. import live_runs, theme
from ..keys import MAX_CONTROL_DELAY_MS, floor_kind
from ..workspace import Workspace

_SCALES = {
    "noise": ("Noise", 3, "%.1f ×", "Sensor noise and offsets. 1 is what stock tasks train with."),
    "sensor_delay_ms": ("Sensor lag", 200, "%.0f ms", "How old the policy's readings are."),
    "randomize": ("Randomize", 3, "%.1f ×", "Errors in mass, friction, gains and motor strength."),
}


def draw(work: Workspace) -> None:
    """Draws the panel."""
    if work.session.role != "manipulator":
        imgui.separator_text("Ground")
        floor_chooser(work)
        _ground(work)
    imgui.separator_text("Robot")
    latency_slider(work)
    _imperfections(work)


def floor_chooser(work: Workspace) -> None:
    """Draws the list of stock floors."""
    now = floor_kind(work.session.moment().floor)
    if imgui.begin_combo(theme.labelled("Floor"), now):
        for name, floor in FLOORS.items():
            if imgui.selectable(name, name == now)[0]:
                with work.notices.of_errors():
                    work.session.set_floor(floor)
        imgui.end_combo()


def latency_slider(work: Workspace) -> None:
    """Draws the slider for the delay from the policy to the motors."""
    delay_ms = work.session.moment().conditions.delay_ms
    delay_ms = theme.slider("Latency", delay_ms, (0, MAX_CONTROL_DELAY_MS), "%.0f ms")
    theme.tip("From the policy to the motors (T, G)")
    if delay_ms is not None:
        with work.notices.of_errors():
            live_runs.set_conditions(work, delay_ms=delay_ms)


def _course_sliders(course: Course) -> dict[str, float]:
    """Draws the sliders for a course's size, and returns the fields that were changed."""

    def centimetres(label: str, value_m: float, limits_cm: tuple[float, float]) -> float | None:
        value_cm = theme.slider(label, 100 * value_m, limits_cm, "%.0f cm", on_release=True)
        return value_cm and value_cm / 100

    match course:
        case Stairs():
            fields = {
                "step_height_m": centimetres("Step", course.step_height_m, (1, 30)),
                "tread_m": centimetres("Tread", course.tread_m, (15, 100)),
            }
        case Slope():
            angle_deg = theme.slider("Slope", course.angle_deg, (1, 35), "%.0f°", on_release=True)
            height_m = centimetres("Height", course.height_m, (5, 200))
            fields = {"angle_deg": angle_deg, "height_m": height_m}
        case Boxes() | Rough():
            tallest_m = centimetres("Height", course.max_height_m, (1, 30))
            share = course.min_height_m / course.max_height_m
            lowest_m = tallest_m and max(share * tallest_m, 0.005)
            fields = {"max_height_m": tallest_m, "min_height_m": lowest_m}
    return {name: value for name, value in fields.items() if value is not None}


def _ground(work: Workspace) -> None:
    floor, robot = work.session.moment().floor, work.session.selected.robot
    soles = foot_friction(robot)
    shown = "%.2f" if floor.friction else "%.2f, the robot's own"
    friction = theme.slider("Friction", floor.friction or soles, (0.02, 2), shown, on_release=True)
    changes = _course_sliders(floor.course) if floor.course else {}
    if friction or changes:
        with work.notices.of_errors():
            if course := floor.course:
                course = validate(type(course), course.model_dump() | changes)
            work.session.adjust_floor(friction or floor.friction, course)


def _imperfections(work: Workspace) -> None:
    now, changes = work.session.moment().conditions, {}
    label = f"Real torque curves{theme.labelled('Motors')}"
    changed, is_real = imgui.checkbox(label, now.motors == "real")
    motors = work.session.selected.robot.motors
    theme.tip(f"Friction, and less torque at speed: {motors.description}")
    if changed:
        changes["motors"] = "real" if is_real else "ideal"
    for field, (label, most, shown, hint) in _SCALES.items():
        value = theme.slider(label, getattr(now, field), (0, most), shown, on_release=True)
        theme.tip(hint)
        if value is not None:
            changes[field] = value
    if changes:
        with work.notices.of_errors():
            live_runs.set_conditions(work, **changes)
