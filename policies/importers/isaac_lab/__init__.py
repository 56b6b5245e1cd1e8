"""The `env.yaml` and `agent.yaml` that Isaac Lab and mjlab write beside a training run.

mjlab has Isaac Lab's managers, so one importer reads both. Each module here reads one section, and
accounts for every key in it.
"""

from ..importer import Importer, register_importer
from .reading import read

register_importer(
    Importer(
        name="isaac_lab",
        title="the env.yaml of Isaac Lab and mjlab",
        read=read,
        recognises_config=lambda config: {"scene", "decimation"} <= config.keys(),
        reads_motion_networks=True,
    )
)
