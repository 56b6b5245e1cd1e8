"""Fingerprints of files and of JSON data."""

import hashlib
import json
from pathlib import Path
from typing import Any


def sha256_of(path: Path) -> str:
    """Returns a file's SHA-256 in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(value: Any) -> str:
    """Returns a short fingerprint of JSON data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
