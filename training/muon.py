"""Muon (Jordan et al. 2024): momentum, with each matrix's step made orthogonal.

torch has its own, but this one treats all matrices in one batch, which a network this small needs for speed.
"""

import torch

_KEPT, _DECAY = 0.93, 0.02


class Muon:
    def __init__(self, matrices: list[torch.Tensor], paces: list[float]) -> None:
        self.matrices = matrices
        height, width = (max(side(each.shape) for each in matrices) for side in (min, max))
        self.momentum = matrices[0].new_zeros(len(matrices), height, width)
        self.paces, self.rate = self.momentum.new_tensor(paces)[:, None, None], self.momentum.new_zeros(())

    @torch.no_grad()
    def step(self, slopes: tuple[torch.Tensor, ...]) -> None:
        _, height, width = self.momentum.shape
        padded = [
            torch.nn.functional.pad(each, (0, width - each.shape[1], 0, height - len(each)))
            for each in map(_wide, slopes)
        ]
        latest = torch.stack(padded).nan_to_num(0, 0, 0)
        latest /= latest.norm().clip(0.1)
        self.momentum.lerp_(latest, 1 - _KEPT)
        changes = _orthogonal(latest.lerp(self.momentum, _KEPT)) * self.rate * self.paces
        for matrix, change in zip(map(_wide, self.matrices), changes, strict=True):
            matrix.mul_(1 - _DECAY * self.rate).sub_(change[: len(matrix), : matrix.shape[1]])


def _wide(matrix: torch.Tensor) -> torch.Tensor:
    """A view with no more rows than columns, as the work grows with the square of the rows."""
    return matrix.mT if len(matrix) > matrix.shape[1] else matrix


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    """By the published Newton-Schulz iteration."""
    matrices = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * gram @ gram - 4.775 * gram) @ matrices
    return matrices
