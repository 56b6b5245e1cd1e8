"""What the Asimov Locomotion Benchmark's harness does to every policy."""

from ....policies.schema import Actuators, PolicyFile
from ....policies.source import PolicySource

ROBOT = "asimov-1"
NOTE = (
    "As in the Asimov benchmark's harness, policies ran with the model's own drives, no delay of "
    "their observations, and outputs clipped to ±10."
)
_OUTPUT_CLIP = 10


def as_its_harness_runs(policy: PolicySource) -> PolicySource:
    """Returns a policy without the drives and observation delays of its training."""
    file = policy.file.model_dump() | {"actuators": Actuators(), "collisions": {}}
    if file["action"]:
        file["action"]["clip"] = _OUTPUT_CLIP
    for entry in file["observation"]:
        for term in (entry, *(entry.get("terms") or ())):
            term["delay"] = 0
    return policy.with_file(PolicyFile.model_validate(file))
