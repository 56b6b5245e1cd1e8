"""After a plain install, the arms' commands give their help, or say what to install."""

import subprocess
import sys

import pytest

SCRIPT = """
import contextlib, io, sys
sys.modules |= dict.fromkeys(["mink", "torch", "pyarrow", "msgpack", "websockets"])
from surefoot.cli.main import main

def run(line):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        return main(line.split()), " ".join(text.getvalue().split())

for words in ("demos record", "demos export", "demos audit", "adapt", "bench manipulation"):
    status, text = run(f"{words} --help")
    assert not status and "Usage" in text, text
for line in ("demos record x", "demos export x -o y", "demos audit x", "adapt x -o y"):
    status, text = run(line)
    assert status == 2 and "pip install -e '.[" in text, text
"""


@pytest.mark.slow
def test_help_works_and_commands_name_the_extra():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
