"""What a model's own scene says about contact with the floor: the floor's settings, and pairs."""

from typing import Any, NamedTuple

import mujoco

PAIRED_BIT = 1 << 30
"""Set in the `contype` of a geom that is paired with the floor. Only terrain answers to it."""

_SHARED = ("condim", "friction", "solref", "solimp", "margin", "gap", "adhesion")
_FLOOR_FIELDS = (*_SHARED, "contype", "conaffinity", "priority")
_PAIR_FIELDS = (*_SHARED, "solreffriction")
_PLAIN_FLOOR = {"contype": 1, "conaffinity": 1, "condim": 3, "priority": 0}


class FloorContact(NamedTuple):
    """Settings for a floor, which can be added to a robot's spec."""

    floor: dict[str, Any] | None
    """The fields of the scene's floor, or None if it has none."""
    pairs: list[tuple[str, dict[str, Any]]]
    """Each of the robot's geoms that is paired with the floor, with the pair's fields."""

    @staticmethod
    def of(spec: Any, root: Any) -> "FloorContact":
        """Reads a model as it was parsed. `root` is the robot's top body."""
        parts = {geom.name for geom in root.find_all("geom")}
        floor = _floor_of(spec, root)
        pairs = []
        for pair in spec.pairs:
            for part, other in (pair.geomname1, pair.geomname2), (pair.geomname2, pair.geomname1):
                # A robot's own file may pair its feet with a floor that only its scene has.
                if part in parts and (spec.geom(other) is None or spec.geom(other) == floor):
                    pairs.append((part, _fields(pair, _PAIR_FIELDS)))
        return FloorContact(floor and _fields(floor, _FLOOR_FIELDS), pairs)

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of the floor to add."""
        return self.floor or _PLAIN_FLOOR

    def meets(self, contype: Any, conaffinity: Any) -> Any:
        """Whether a geom with these bits touches the floor. It takes arrays too."""
        answers = self.settings["conaffinity"] | PAIRED_BIT
        return (contype & answers | conaffinity & self.settings["contype"]) != 0

    def add_to(self, spec: Any) -> None:
        """Adds a level, endless floor named `floor`, and its pairs."""
        plane = mujoco.mjtGeom.mjGEOM_PLANE
        spec.worldbody.add_geom(name="floor", type=plane, size=(0, 0, 1), **self.settings)
        for part, fields in self.pairs:
            if spec.geom(part):  # Its mesh may be missing.
                spec.add_pair(geomname1="floor", geomname2=part, **fields)


def _fields(element: Any, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(element, name) for name in names}
    return {name: v if isinstance(v, int | float) else v.tolist() for name, v in values.items()}


def _floor_of(spec: Any, root: Any) -> Any:
    """The scene's first solid plane, else its height field, else a geom that is called a floor."""
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    others = [body for body in spec.worldbody.bodies if body != root]
    scenery = [*spec.worldbody.geoms, *(geom for body in others for geom in body.find_all("geom"))]
    solid = [geom for geom in scenery if geom.contype or geom.conaffinity or geom.name in paired]
    kinds = mujoco.mjtGeom
    floors = [
        g for kind in (kinds.mjGEOM_PLANE, kinds.mjGEOM_HFIELD) for g in solid if g.type == kind
    ]
    floors += [g for g in solid if any(name in g.name.lower() for name in ("floor", "ground"))]
    return next(iter(floors), None)
