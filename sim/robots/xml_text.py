"""The text of a model's XML file, in the form that MuJoCo reads."""

import json
import re
from contextlib import suppress
from pathlib import Path
from xml.parsers import expat

from ...files.documents import require_size
from ...files.errors import error_context

MAX_MODEL_BYTES = 50_000_000

# What earlier versions of MuJoCo accepted, and what never moved a robot. Other attributes that it
# has dropped did, so they are left for it to refuse.
DROPPED_ATTRIBUTES = {"option": "apirate", "flag": "sensornoise", "global": "treedepth"}
_DECLARED_ENCODING = re.compile(r"""\A(<\?xml[^>]*?)[ \t]*encoding\s*=\s*(["']).*?\2""")


def read_xml(path: Path) -> str:
    """Returns a file's text, without the declaration of the encoding that it had on disk."""
    with error_context(path):
        require_size(path, MAX_MODEL_BYTES)
        content = path.read_bytes()
    return _DECLARED_ENCODING.sub(r"\1", content.decode(_encoding_of(content), "replace"))


def _encoding_of(content: bytes) -> str:
    """That of the declaration, as expat reads it, or of the byte order mark.

    Expat gets only the declaration, since it refuses files that MuJoCo loads.
    """
    marked, declared = json.detect_encoding(content), []
    parser = expat.ParserCreate()
    parser.XmlDeclHandler = lambda _version, encoding, _standalone: declared.append(encoding)
    try:
        with suppress(ValueError):  # It names a multi-byte encoding, but cannot decode one.
            parser.Parse(content[: content.find(b"?>") + 2])
    except (expat.ExpatError, LookupError):
        return marked
    return declared[0] if marked == "utf-8" and any(declared) else marked


def without_dropped_attributes(text: str) -> str:
    """Returns an MJCF without the harmless attributes that MuJoCo no longer knows."""
    for tag, attribute in DROPPED_ATTRIBUTES.items():
        text = re.sub(rf"""(<{tag}\b[^<>]*?\s){attribute}\s*=\s*(["']).*?\2""", r"\1", text)
    return text
