"""Downloads from the Hugging Face Hub, always at one commit."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .errors import UnavailableError
from .paths import cache_folder

_ID = re.compile(r"(datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")


class HubRepo(NamedTuple):
    id: str
    revision: str | None
    type: str

    def __str__(self) -> str:
        prefix = "datasets/" if self.type == "dataset" else ""
        return prefix + self.id + (f"@{self.revision}" if self.revision else "")


def parse_hub_id(word: str) -> HubRepo | None:
    """`org/name[@rev]` or `datasets/org/name[@rev]`."""
    found = _ID.fullmatch(word)
    return HubRepo(found[2], found[3], "dataset" if found[1] else "model") if found else None


def endpoint() -> str:
    from huggingface_hub import constants

    return constants.ENDPOINT


@contextmanager
def hub_errors(repo: HubRepo) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except errors.RevisionNotFoundError:
        raise UnavailableError(f"the Hub has no revision {repo.revision} of {repo.id}") from None
    except errors.RepositoryNotFoundError:
        raise UnavailableError(f"the Hub has no {repo}; if it is private, set HF_TOKEN") from None
    except errors.HfHubHTTPError as error:
        reason = error.server_message or f"status {error.response.status_code}"
        raise UnavailableError(f"the Hub refuses {repo}: {reason}") from None
    except (httpx2.HTTPError, OSError, ValueError) as error:
        raise UnavailableError(
            f"cannot get {repo} from the Hub: {str(error).splitlines()[0]}"
        ) from None


def download(
    repo: HubRepo, patterns: Sequence[str] = ("*",), *, again: bool = False
) -> tuple[Path, HubRepo]:
    """The folder with the repository's files, and the repository pinned to their commit.

    With `again`, nothing in the cache is trusted.
    """
    import huggingface_hub

    root = cache_folder() / "hub" / repo.type / repo.id
    with hub_errors(repo):
        commit = repo.revision or ""
        if not re.fullmatch(r"[0-9a-f]{40}", commit):
            info = huggingface_hub.repo_info(repo.id, revision=repo.revision, repo_type=repo.type)
            if not re.fullmatch(r"[0-9a-f]{40}", commit := info.sha or ""):
                raise UnavailableError(f"the Hub names no commit for {repo}")
        if not (done := root / f"{commit}.done").exists() or again:
            huggingface_hub.snapshot_download(
                repo.id,
                repo_type=repo.type,
                revision=commit,
                local_dir=root / commit,
                allow_patterns=list(patterns),
                force_download=again,
            )
            root.mkdir(parents=True, exist_ok=True)
            done.touch()
    return root / commit, repo._replace(revision=commit)


def download_into(repo: HubRepo, folder: Path) -> None:
    import huggingface_hub

    with hub_errors(repo):
        huggingface_hub.snapshot_download(
            repo.id, repo_type=repo.type, revision=repo.revision, local_dir=folder
        )
