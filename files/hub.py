"""Downloads from the Hugging Face Hub, always at one commit."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .atomic import write_text
from .errors import DISK_FULL, UnavailableError, input_error_for
from .hashes import digest_of
from .paths import cache_folder

_ID = re.compile(r"(datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")
_COMMIT = re.compile(r"[0-9a-f]{40}")


class _UnreachableError(UnavailableError):
    """The Hub gave no answer or is overloaded, as opposed to a refusal."""


class HubRepo(NamedTuple):
    """A model or dataset repository, at a branch, tag or commit (default: main)."""

    id: str
    revision: str | None
    type: str

    def __str__(self) -> str:
        prefix = "datasets/" if self.type == "dataset" else ""
        return prefix + self.id + (f"@{self.revision}" if self.revision else "")


def parse_hub_id(text: str) -> HubRepo | None:
    """Reads `org/name[@rev]` or `datasets/org/name[@rev]`, and returns None for anything else."""
    found = _ID.fullmatch(text)
    return HubRepo(found[2], found[3], "dataset" if found[1] else "model") if found else None


def endpoint() -> str:
    """Returns the Hub's address, which `HF_ENDPOINT` can change."""
    from huggingface_hub import constants

    return constants.ENDPOINT


@contextmanager
def hub_errors(repo: HubRepo) -> Iterator[None]:
    """Turns the errors of the Hub's client into one sentence each."""
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except errors.RevisionNotFoundError:
        raise UnavailableError(f"the Hub has no revision {repo.revision} of {repo.id}") from None
    except errors.GatedRepoError:
        raise UnavailableError(
            f"{repo} is gated; accept its terms on its page on the Hub, then set HF_TOKEN"
        ) from None
    except errors.RepositoryNotFoundError:
        raise UnavailableError(f"the Hub has no {repo}; if it is private, set HF_TOKEN") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (408, 429) or status >= 500:
            raise _UnreachableError(f"the Hub answers {status} for {repo}; try later") from None
        reason = error.server_message or f"status {status}"
        raise UnavailableError(f"the Hub refuses {repo}: {reason}") from None
    except (httpx2.HTTPError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise input_error_for(error, f"the download of {repo}") from None
        raise _UnreachableError(
            f"cannot get {repo} from the Hub: {str(error).splitlines()[0]}"
        ) from None


def download(
    repo: HubRepo, patterns: Sequence[str] = ("*",), *, again: bool = False
) -> tuple[Path, HubRepo]:
    """Returns the folder with a repository's files, and the repository pinned to their commit.

    While the Hub cannot be reached or is overloaded, the last download of that revision is used.
    With `again`, nothing in the cache is trusted.
    """
    import huggingface_hub

    root = cache_folder() / "hub" / repo.type / repo.id
    last_commit = root / f"{digest_of(repo.revision or 'main')}.revision"
    commit = repo.revision or ""
    try:
        with hub_errors(repo):
            commit = commit if _COMMIT.fullmatch(commit) else _commit_of(repo)
            if not (done := root / f"{commit}.{digest_of(list(patterns))}.done").exists() or again:
                huggingface_hub.snapshot_download(
                    repo.id,
                    repo_type=repo.type,
                    revision=commit,
                    local_dir=root / commit,
                    allow_patterns=list(patterns),
                    force_download=again,
                )
                write_text(done, "")
            if commit != repo.revision:
                write_text(last_commit, commit)
    except _UnreachableError:
        if commit != repo.revision and last_commit.is_file():
            commit = last_commit.read_text(encoding="utf-8")
        if again or not (_COMMIT.fullmatch(commit) and any(root.glob(f"{commit}*.done"))):
            raise
        print(f"The Hub cannot be reached; using {repo} as of {commit[:7]}.", file=sys.stderr)
    return root / commit, repo._replace(revision=commit)


def _commit_of(repo: HubRepo) -> str:
    import huggingface_hub

    info = huggingface_hub.repo_info(repo.id, revision=repo.revision, repo_type=repo.type)
    if not _COMMIT.fullmatch(commit := info.sha or ""):
        raise UnavailableError(f"the Hub names no commit for {repo}")
    return commit


def download_into(repo: HubRepo, folder: Path) -> None:
    """Downloads a whole repository into a folder of the user's choice."""
    import huggingface_hub

    with hub_errors(repo):
        huggingface_hub.snapshot_download(
            repo.id, repo_type=repo.type, revision=repo.revision, local_dir=folder
        )
