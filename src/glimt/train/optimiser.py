"""Muon for the hidden matrices and AdamW for the rest, under one learning rate."""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor, nn

from glimt.train.recipe import has_bfloat16

_MOMENTUM = 0.95
_MATRIX_DECAY = 0.05


def orthogonalise(stack: Tensor) -> Tensor:
    """Bring the singular values of each matrix in a stack near 1, by Newton-Schulz iteration."""
    if stack.shape[1] > stack.shape[2]:
        return orthogonalise(stack.mT).mT
    x = stack.bfloat16() if has_bfloat16(stack.device) else stack
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x.float()


class Optimiser:
    """Updates a network's trainable parameters without ever waiting for the device.

    `torch.optim.Muon` takes no convolutions and works one matrix at a time. Here all matrices of
    one shape share each product, which is what keeps a small network's step short on a GPU.
    """

    def __init__(self, network: nn.Module, takes_muon: Callable[[str, Tensor], bool]) -> None:
        named = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.parameters: list[Tensor] = list(named.values())
        self.steps = torch.zeros((), dtype=torch.int64)
        self.state: dict[str, Tensor] = {"steps": self.steps}
        """Every tensor that the optimiser keeps, by name. Copy into them to restore it."""

        others = {name: p for name, p in named.items() if not takes_muon(name, p)}
        self._adam = torch.optim.AdamW(
            [{"params": list(others.values())}], betas=(0.9, 0.98), weight_decay=0.01, fused=True
        )
        self._by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        self._momenta: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for name, parameter in named.items():
            if name in others:
                kept = self._adam.state[parameter] = {
                    "step": parameter.new_zeros(()),
                    "exp_avg": torch.zeros_like(parameter),
                    "exp_avg_sq": torch.zeros_like(parameter),
                }
            else:
                kept = {"momentum": torch.zeros_like(parameter)}
                self._by_shape[parameter.shape].append(parameter)
                self._momenta[parameter.shape].append(kept["momentum"])
            self.state |= {f"{name}/{key}": tensor for key, tensor in kept.items()}

    def gradients(self) -> list[Tensor]:
        """One gradient for each parameter: zeros where the loss didn't use it."""
        return [_gradient(parameter) for parameter in self.parameters]

    @torch.no_grad()
    def step(self, rate: float) -> Tensor:
        """Clip, apply and clear the gradients. Returns their norm before clipping."""
        norm = nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for shape, matrices in self._by_shape.items():
            _muon_step(matrices, self._momenta[shape], rate)
        for parameter in self.parameters:
            parameter.grad = None
        self.steps += 1
        return norm


def _gradient(parameter: Tensor) -> Tensor:
    if parameter.grad is None:
        parameter.grad = torch.zeros_like(parameter)
    return parameter.grad


def _muon_step(matrices: list[Tensor], momenta: list[Tensor], rate: float) -> None:
    """Orthogonalised Nesterov momentum, scaled to the size of an AdamW update."""
    gradients = [_gradient(matrix) for matrix in matrices]
    torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
    torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
    stack = torch.stack(gradients).flatten(2)
    updates = orthogonalise(stack).reshape(len(matrices), *matrices[0].shape)
    size = 0.2 * max(stack.shape[1:]) ** 0.5
    torch._foreach_mul_(matrices, 1 - rate * _MATRIX_DECAY)
    torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * size)
