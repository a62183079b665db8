"""Random strengths and smooth random fields, for wearing a batch of pictures on its own device."""

import torch
import torch.nn.functional as F
from torch import Tensor

_MOST_STRENGTHS = 32


class Noise:
    """Draws for one batch [N, 1, H, W], from `generator` or else from torch's own."""

    def __init__(self, batch: Tensor, generator: torch.Generator | None = None) -> None:
        self._shape, self._device, self._generator = batch.shape, batch.device, generator
        # One draw for all the strengths: a GPU spends longer starting such small jobs than doing
        # them.
        self._draws = iter(self._uniform(_MOST_STRENGTHS, 2, len(batch), 1, 1, 1))

    def between(
        self, low: float, high: float, chance: float = 1.0, otherwise: float = 0.0
    ) -> Tensor:
        """For each picture, a number from `low` to `high` with that `chance`, else `otherwise`."""
        gate, share = next(self._draws)
        return torch.where(gate < chance, low + (high - low) * share, otherwise)

    def field(self, rows: int, columns: int) -> Tensor:
        """For each picture, a grid of numbers from 0 to 1, smoothly enlarged to its size."""
        return F.interpolate(
            self._uniform(self._shape[0], 1, rows, columns), self._shape[2:], mode="bilinear"
        )

    def grain(self, like: Tensor) -> Tensor:
        """Gaussian noise for every pixel."""
        return torch.randn(like.shape, device=self._device, generator=self._generator)

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self._device, generator=self._generator)
