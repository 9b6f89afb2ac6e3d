"""Muon for the hidden matrices, which learns about twice as fast here as AdamW, and AdamW for the rest."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

MUON_RATE, ADAM_RATE, DECAY = 0.02, 0.003, 0.05
MOMENTUM = 0.9
WARMING, COOLING = 0.05, 0.7  # the shares of all steps in which the rates rise from 0, and fall to it
QUINTIC, ROUNDS = (3.4445, -4.775, 2.0315), 4  # of the Newton-Schulz iteration, from Jordan et al. (2024)


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes no convolutions, and works in bfloat16, which most processors only emulate."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": MUON_RATE})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override, unused-ignore]
        (group,) = self.param_groups
        for weights in group["params"]:
            mean = self.state[weights].setdefault("mean", torch.zeros_like(weights))
            mean.lerp_(weights.grad, 1 - MOMENTUM)
            direction = weights.grad.lerp(mean, MOMENTUM).flatten(1)
            rows, columns = direction.shape
            update = torch.from_numpy(orthogonalised(direction.cpu().numpy())).to(weights.device)
            weights.mul_(1 - group["lr"] * DECAY)
            weights.sub_(update.reshape(weights.shape), alpha=group["lr"] * max(1, rows / columns) ** 0.5)


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """The matrix with its singular values near 1. The iteration works on the small square, not on itself.

    It is in NumPy, whose products are three times as fast as PyTorch's on AMD's processors.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    square, unit = matrix @ matrix.T, np.eye(len(matrix), dtype=matrix.dtype)
    energy = square.trace() + 1e-14
    square, product = square / energy, unit / np.sqrt(energy)
    for left in reversed(range(ROUNDS)):
        factor = QUINTIC[0] * unit + QUINTIC[1] * square + QUINTIC[2] * (square @ square)
        product = factor @ product
        if left:
            square = factor @ square @ factor
    return product @ matrix


def optimisers_of(head: nn.Module) -> list[torch.optim.Optimizer]:
    hidden, filters, vectors = [], [], []
    for name, weights in head.named_parameters():
        if weights.ndim == 1:
            vectors.append(weights)
        elif "output" in name or weights.shape[1] == 1:  # the latter are depthwise
            filters.append(weights)
        else:
            hidden.append(weights)
    groups: list[dict] = [{"params": filters}, {"params": vectors, "weight_decay": 0}]
    return [Muon(hidden), torch.optim.AdamW(groups, ADAM_RATE, (0.9, 0.99), weight_decay=DECAY, fused=True)]


def set_rates(optimiser: torch.optim.Optimizer, step: int, steps: int) -> None:
    share = min((step + 1) / (WARMING * steps), 1, (1 - step / steps) / COOLING)
    for group in optimiser.param_groups:
        group["lr"] = share * optimiser.defaults["lr"]
