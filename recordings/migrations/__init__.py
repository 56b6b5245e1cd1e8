"""Turns what earlier releases stored into today's format. Nothing else knows of them.

Everything here takes and returns plain data. The releases of format 1 differ in the keys that they
wrote, so a key that is missing gets the value that it then stood for.
"""

from collections.abc import Callable
from typing import Any

from ...files.errors import InputError
from .recordings import recording_from_format_1
from .results import campaign_from_format_1, plan_from_runs
from .setups import Data, setup_from_format_1

__all__ = ["FORMAT", "plan_from_runs", "upgraded_campaign", "upgraded_recording", "upgraded_setup"]

FORMAT = 2


def _upgraded(stored_format: Any, stored: Data, from_format_1: Callable[[Data], Data]) -> Data:
    """Returns stored data in today's format, and refuses it if it is damaged or of a later one."""
    if stored_format not in (1, FORMAT):
        raise InputError(f"it has format {stored_format}; update Surefoot to open it")
    try:
        return from_format_1(stored) if stored_format == 1 else stored
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"it is damaged ({type(error).__name__}: {error})") from None


def upgraded_recording(topics: Data) -> Data:
    """Returns a recording's messages by topic: blocks of rows, and parsed JSON."""
    return _upgraded(topics["header"][0]["format"], topics, recording_from_format_1)


def upgraded_campaign(stored: Any) -> Data:
    """Returns the content of a result folder's `campaign.json`."""
    stored_format = stored.get("format", FORMAT) if isinstance(stored, dict) else FORMAT
    return _upgraded(stored_format, stored, campaign_from_format_1)


def upgraded_setup(stored_format: Any, stored: Any) -> Data:
    """Returns a setup that was stored on its own, as a demonstration's is."""
    return _upgraded(stored_format, stored, setup_from_format_1)
