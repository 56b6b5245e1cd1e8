"""What captions call a push and a fall."""

from ..recordings.recording import Fall, Recording
from ..sim.pushes import Push, body_in_words
from ..sim.robots import Robot, load_robot

_WORDS = {
    **{"lf": "left front", "rf": "right front", "lh": "left hind", "rh": "right hind"},
    **{"l": "left", "r": "right", "base": "trunk"},
    **dict.fromkeys(["roll", "pitch", "yaw", "link"], ""),
}


def limb_in_words(robot: Robot, body: str) -> str:
    """The limb that a body belongs to. A camera that is fixed to the trunk is the trunk."""
    if body in robot.body_names:
        model, number = robot.model, robot.body_id(body)
        while not (model.body_jntnum[number] or number in robot.feet):
            number = model.body_parentid[number]
        body = robot.body_names[number]
    words = [_WORDS.get(word, word) for word in body_in_words(body).split()]
    return " ".join(filter(None, words)) or body


def describe_push(recording: Recording, push: Push) -> str:
    """A phrase such as "200 N push on the left shoulder"."""
    robot = load_robot(recording.header.setup.robot, recording.store)
    return f"{push.force_n:.0f} N push on the {limb_in_words(robot, push.body)}"


def describe_fall(recording: Recording, fall: Fall) -> str:
    """A phrase such as "fell at 3.1 s after a 200 N push on the torso"."""
    return (
        f"{fall.words} after a {describe_push(recording, fall.push)}" if fall.push else fall.words
    )
