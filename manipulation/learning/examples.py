"""Demonstrations as what the small policy sees and should do."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..demos.demo import Demo
from ..hand import Hand
from ..pixels import state_of, word_counts
from ..task import HOLD_FRAMES

IMAGE_PX = 64
PROMPT_SIZE = 128
CHUNK = 8

_IDLE_FRAMES_KEPT = 14  # Of the hold at the end: enough to learn to withdraw and keep still.


class Examples(NamedTuple):
    """Training data: the network's inputs for each frame, and the chunk of deltas to predict."""

    images: np.ndarray
    state: np.ndarray
    prompt: np.ndarray
    deltas: np.ndarray


def examples_of(demo: Demo) -> Examples:
    """Renders a demonstration as training examples."""
    frames, hand = max(len(demo.qpos) - HOLD_FRAMES + _IDLE_FRAMES_KEPT, 1), Hand(demo.robot)
    ahead = np.minimum(np.arange(frames)[:, None] + np.arange(CHUNK), len(demo.deltas) - 1)
    return Examples(
        demo.images(IMAGE_PX, IMAGE_PX, slice(frames)),
        np.array([state_of(hand, joint_pos) for joint_pos in demo.joint_pos[:frames]]),
        np.tile(word_counts(demo.plan.scenery.prompt, PROMPT_SIZE), (frames, 1)),
        demo.deltas[ahead],
    )


def concatenate_examples(parts: Iterable[Examples]) -> Examples:
    """Joins several sets of examples into one."""
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
