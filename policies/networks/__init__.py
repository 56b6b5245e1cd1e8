"""Reading network files (ONNX, TorchScript, rsl_rl checkpoints), and running them."""

from .loading import is_checkpoint, open_session, shape_of, sidecar_files
from .network import Network
from .normaliser import normaliser_in

__all__ = ["Network", "is_checkpoint", "normaliser_in", "open_session", "shape_of", "sidecar_files"]
