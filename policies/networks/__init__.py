"""Reading network files (ONNX, TorchScript, rsl_rl checkpoints), and running them."""

from .loading import is_checkpoint, onnx_model, open_session, shape_of, sidecar_files
from .network import Network
from .normaliser import Normaliser, normaliser_in

__all__ = [
    "Network",
    "Normaliser",
    "is_checkpoint",
    "normaliser_in",
    "onnx_model",
    "open_session",
    "shape_of",
    "sidecar_files",
]
