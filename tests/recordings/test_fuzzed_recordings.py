"""A damaged recording opens, or is refused clearly."""

import io
import json
from pathlib import Path

import pytest
from conftest import ROOT
from fuzzing import damaged, runs_or_is_refused, spoilt, trying
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader
from mcap.writer import Writer

from surefoot.policies.policy import load_policy
from surefoot.recordings.export import export_table
from surefoot.recordings.recorder import branch, first_difference
from surefoot.recordings.storage import load_recording

RECORDING = ROOT / "tests/formats/recording-1.mcap"

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def use_recording():
    recording = load_recording(Path("run.mcap"))
    recording.falls()
    export_table(recording, Path("run.npz"))
    first_difference(recording, load_policy)
    branch(recording, 0.4, load_policy).run(0.5)


@trying(100, st.data())
@pytest.mark.slow
def test_damaged_recordings(data):
    Path("run.mcap").write_bytes(damaged(RECORDING.read_bytes(), data.draw))
    runs_or_is_refused(use_recording)


@trying(150, st.data())
@pytest.mark.slow
def test_misshapen_recordings(data):
    stored = list(NonSeekingReader(io.BytesIO(RECORDING.read_bytes())).iter_messages())
    chosen = data.draw(st.sampled_from([i for i, m in enumerate(stored) if m[1].topic != "ticks"]))
    with Path("run.mcap").open("wb") as file:
        (writer := Writer(file)).start()
        for i, (_, channel, message) in enumerate(stored):
            content = message.data
            if i == chosen:
                content = json.dumps(spoilt(json.loads(content), data.draw)).encode()
            writer.add_message(writer.register_channel(channel.topic, "json", 0), 0, content, 0)
        writer.finish()
    runs_or_is_refused(use_recording)
