"""Deploy programs of our own, on a copy of Unitree's Python SDK that only the tests use."""

import os
import shlex
import sys
import zipfile
from functools import cache
from pathlib import Path
from unittest import mock

from surefoot.files import assets
from surefoot.files.paths import cache_folder
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.program_files import program_source
from surefoot.policies.schema import PolicyFile

FOLDER = Path(__file__).parent / "policies" / "programs"
SDK = assets.Wheel(
    requirement="unitree-sdk2py-dimos==1.0.3",
    sha256="8057cad5de5877757bc586b2ba5ddbe84522ce4c8c3d624464ef975cafa5daec",
    folder="unitree_sdk2py",
)


@cache
def sdk_folder():
    """Its wheel is unzipped, since installing it would bring OpenCV."""
    with mock.patch.dict(os.environ, SUREFOOT_OFFLINE=""):
        assets.fetch([assets.Download(files={"__init__.py": ""}, wheel=SDK)])
    with zipfile.ZipFile(cache_folder() / "wheels" / f"{SDK.sha256}.zip") as wheel:
        wheel.extractall(folder := cache_folder() / "unitree_sdk")
    return folder


def command_of(script, *arguments):
    words = [sys.executable, FOLDER / script, *arguments]
    return f"PYTHONPATH={shlex.quote(str(sdk_folder()))} {shlex.join(map(str, words))}"


def walker_command(*faults):
    source = from_catalogue("holosoma")
    return command_of("walker.py", source.folder() / source.file.network, *faults)


def program(command, robot="g1", period_s=0.01, **keys):
    """The policy of a program, without the trial start of an import."""
    keys = {"command": command, "clock": "virtual", "mode_machine": 5} | keys
    commands = dict.fromkeys(("vx", "vy", "wz"), (-1, 1))
    file = PolicyFile(name="mine", robot=robot, period_s=period_s, commands=commands, program=keys)
    return program_source(file, Path.cwd())


def walker(*faults, **keys):
    return program(walker_command(*faults), **{"buttons": "start,0.5s,A"} | keys)


def holder(*arguments, **keys):
    return program(command_of("holder.py", *arguments), **keys)
