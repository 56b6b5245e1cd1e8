"""Errors, typed YAML and JSON, atomic writes, downloads and the Hub. Nothing here loads MuJoCo."""

import os

__all__: list[str] = []

# Every other package imports this one before any of these libraries, and child processes inherit
# the settings. ONNX Runtime makes a device id as it is imported, so a later call would be too late.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0"
)
