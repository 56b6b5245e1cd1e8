"""What a policy's network was given on any tick of a run."""

from typing import NamedTuple

import numpy as np

from ..policies.policy import LoadedPolicy
from ..recordings.recorder import Recorder, resume
from ..recordings.recording import Recording
from .session import Session

FAR_SIGMAS = 5.0
"""An input is marked when it lies this many standard deviations from the normaliser's mean."""
_RUN_ON_S = 1.0


class NamedInputs(NamedTuple):
    """One tick's inputs, in the network's order."""

    names: list[str]
    values: np.ndarray
    sigmas: np.ndarray
    """The distance from the normaliser's mean in standard deviations, or NaN if there is none."""


class InputReader:
    """Reads the inputs of a live policy, or simulates a past tick again from the last snapshot."""

    def __init__(self) -> None:
        self._recording: Recording | None = None
        self._rerun: Recorder | None = None

    def read(self, session: Session) -> NamedInputs | None:
        """The inputs that led to the selected run's pose at the playhead, if it has a network."""
        run, file = session.selected, session.source_of(session.selected).file
        if file.adapter or file.manipulator or file.program:
            return None
        recorder = run.recorder if session.is_live(run) else self._rerun_to_playhead(session)
        policy = recorder and recorder.episode.policy
        if not isinstance(policy, LoadedPolicy):
            return None
        if not ((layout := policy.network_layout) and (values := policy.network_values)):
            return None
        std = np.where(layout.input_std > 0, layout.input_std, np.nan)
        return NamedInputs(
            layout.input_names, values.inputs, (values.inputs - layout.input_mean) / std
        )

    def _rerun_to_playhead(self, session: Session) -> Recorder:
        recording, rerun = session.selected.recording, self._rerun
        index = recording.index_at(session.time_s)
        time_s = float(recording.times_s[index])
        is_near = rerun and 0 <= time_s - rerun.episode.world.time_s <= _RUN_ON_S
        if not (rerun and is_near and recording is self._recording):
            # From the tick before, since a snapshot does not hold the inputs.
            rerun = resume(recording, recording.times_s[max(index - 1, 0)], session.load_policy)
            self._recording, self._rerun = recording, rerun
        events = recording.events_between(rerun.episode.world.step, recording.step_at(time_s))
        rerun.follow(events).run(time_s)
        return rerun
