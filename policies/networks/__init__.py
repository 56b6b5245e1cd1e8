"""Reading network files, and running them on ONNX Runtime."""

from .network import Network, open_session, sidecar_files

__all__ = ["Network", "open_session", "sidecar_files"]
