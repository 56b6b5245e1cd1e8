"""One training loop, for pretraining, for LoRA and for training from scratch."""

from collections.abc import Iterator

import torch

from .examples import Examples
from .network import SmallPolicy

BATCH = 64


def train(
    policy: SmallPolicy, examples: Examples, steps: int, learning_rate: float
) -> Iterator[float]:
    """Trains the weights that are not frozen, and yields each step's mean absolute error."""
    images, state, prompt, deltas = map(torch.from_numpy, examples)
    known = None
    if not any(weight.requires_grad for weight in policy.front.parameters()):
        known = torch.cat([policy.keypoints(some) for some in images.split(256)])
    learnt = [weight for weight in policy.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(learnt, learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, steps, pct_start=0.1)
    for _ in range(steps):
        rows = torch.randint(len(images), (BATCH,))
        keypoints = policy.keypoints(images[rows]) if known is None else known[rows]
        loss = (policy(keypoints, state[rows], prompt[rows]) - deltas[rows]).abs().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        yield loss.item()
