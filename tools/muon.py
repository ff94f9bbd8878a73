"""The Muon optimiser in float32. torch's own works in bfloat16, which many processors lack."""

from collections.abc import Iterable

import torch

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the coefficients in torch.optim.Muon's docs


class Muon(torch.optim.Optimizer):
    """Momentum whose step is first made nearly orthogonal, and about as large as AdamW's."""

    def __init__(self, matrices: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonalise(weight.grad.lerp(momentum, _MOMENTUM))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
