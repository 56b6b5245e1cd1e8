"""The files of a deploy program, which stay where they are."""

import os
from pathlib import Path

from ..files.hashes import sha256_of
from .schema import PolicyFile
from .schema.program import split_command
from .source import PolicySource


def program_source(file: PolicyFile, folder: Path) -> PolicySource:
    """Returns the policy of a program whose `policy.yaml` lies in `folder`.

    The files that its command names count in its digest. Those that it opens besides are unknown.
    """
    assert file.program
    folder = (folder / Path(file.program.folder).expanduser()).resolve()
    words = [word.rpartition("=")[2] for word in split_command(file.program.command)[1]]
    # Unlike Path.is_file, this takes a word that is too long for a file's name.
    named = [word for word in words if os.path.isfile(folder / word)]  # noqa: PTH113
    program = file.program.model_copy(update={"folder": str(folder)})
    return PolicySource(
        label=file.name,
        file=file.model_copy(update={"program": program}),
        program_files={Path(word).name: sha256_of(folder / word) for word in named},
    )
