"""Turns what earlier releases stored into today's format. Nothing else knows of them."""

from typing import Any

from .robots import robot_from_format_1


def header_from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """Returns the header of a recording."""
    setup = {"falls_as_a_humanoid": True} | header["setup"]
    return header | {"format": 2, "setup": setup | {"robot": robot_from_format_1(setup["robot"])}}


def campaign_from_format_1(campaign: dict[str, Any]) -> dict[str, Any]:
    """Returns the content of a result folder's `campaign.json`."""
    return campaign | {"format": 2, "robot": robot_from_format_1(campaign["robot"])}
