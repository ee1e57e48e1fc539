"""Layers whose parameters are named and shaped as in our model files."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batches import Batch
from .settings import Settings


def normal(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(shape))


def constant(value: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.full(shape, float(value)))


def split_heads(x: Tensor, parts: int, heads: int) -> Tensor:
    """[B, L, parts * H * dh] to [parts, B, H, L, dh]."""
    return x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4)


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = normal(inputs, outputs)
        self.bias = constant(0, outputs) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight if self.bias is None else torch.addmm(self.bias, x, self.weight)


class BlockDiagonal(nn.Module):
    """At these widths one dense product is faster than a batch of tiny ones."""

    def __init__(self, size: int, block: int, bias: bool = False) -> None:
        super().__init__()
        self.weight = normal(size, block)
        self.bias = constant(0, size) if bias else None
        owners = torch.arange(size) // block
        self.register_buffer("mask", (owners[:, None] == owners).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        size, block = self.weight.shape
        dense = self.weight.repeat(1, size // block) * self.mask
        return x @ dense if self.bias is None else torch.addmm(self.bias, x, dense)


class LayerNorm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.gain, self.bias = constant(1, size), constant(0, size)

    def forward(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, self.gain.shape, self.gain, self.bias)


class RmsNorm(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.gain = constant(1, size)

    def forward(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x, self.gain.shape, self.gain, 1e-6)


class HeadNorm(nn.Module):
    """[T, H, dh] to [T, H * dh]."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gain = constant(1, size)

    def forward(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:]).flatten(1) * self.gain


class CausalConv(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(width, size) - 1) / width**0.5)
        self.bias = constant(0, size)

    def forward(self, x: Tensor, batch: Batch) -> Tensor:
        *older, current = self.weight.unbind()
        y = torch.addcmul(self.bias, x, current)
        for steps, tap in enumerate(reversed(older), 1):
            y = torch.addcmul(y, batch.earlier(x, steps), tap)
        return y


class Block(nn.Module):
    """What every block has: the settings, and dropout."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    def drop(self, x: Tensor, rate: float | None = None) -> Tensor:
        rate = self.settings.dropout if rate is None else rate
        if not self.training or rate == 0:
            return x
        if x.is_cuda:
            return functional.dropout(x, rate)
        # On a CPU, uniform draws can be much faster than dropout's Bernoulli draws.
        return x * torch.rand_like(x).ge_(rate).div_(1 - rate)
