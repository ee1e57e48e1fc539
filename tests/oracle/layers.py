"""Settings, named weights and the layers that the encoders share.

Everything in this folder is float64, takes one sequence at a time, has no dropout, and is written
to be read, not to be fast. Vectors are rows: a linear layer is `x @ weight + bias`.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class Settings:
    dim: int = 16
    layers: int = 2
    heads: int = 2
    max_len: int = 9
    similarity: str = "dot"
    temperature: float = 0.05
    time_bias: bool = True
    query_time: str = "last"
    bft_kriging: bool = True
    bft_gain: bool = True
    bft_jacobian: bool = True
    bft_process_noise: bool = True
    bft_gain_gradient: bool = True
    bft_prior: str = "item"
    bft_nu: float = 1.0
    bft_s0: float = 1.0
    streams: int = 4
    sinkhorn_rounds: int = 8
    blocks: str = "ms"


class Weights:
    """Named weights, each drawn on first use from a generator seeded by its name.

    The draws are far larger than a model's starting values, so that every term of the equations
    shows in the result. They are float32 numbers, so a fixture holds them exactly.
    """

    def __init__(self, tensors=None, prefix=""):
        self.tensors = {} if tensors is None else tensors
        self.prefix = prefix

    def under(self, name):
        return Weights(self.tensors, f"{self.prefix}{name}.")

    def get(self, name, *shape, mean=0.0, spread=0.5):
        name = self.prefix + name
        if name not in self.tensors:
            draws = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
            values = (np.asarray(mean) + spread * draws).astype(np.float32)
            self.tensors[name] = torch.tensor(values, dtype=torch.float64, requires_grad=True)
        return self.tensors[name]

    def matrix(self, name, inputs, outputs):
        return self.get(f"{name}.weight", inputs, outputs, spread=1.2 / inputs**0.5)

    def gain(self, name, size):
        return self.get(f"{name}.gain", size, mean=1.0, spread=0.3)


def linear(w, name, x, outputs, bias=True):
    y = x @ w.matrix(name, x.shape[-1], outputs)
    return y + w.get(f"{name}.bias", outputs) if bias else y


def variance(x):
    return ((x - x.mean(-1, keepdim=True)) ** 2).mean(-1, keepdim=True)


def standardise(x, eps=1e-5):
    return (x - x.mean(-1, keepdim=True)) / torch.sqrt(variance(x) + eps)


def layer_norm(w, name, x):
    return standardise(x) * w.gain(name, x.shape[-1]) + w.get(f"{name}.bias", x.shape[-1])


def rms_norm(w, name, x):
    return x / torch.sqrt((x * x).mean(-1, keepdim=True) + 1e-6) * w.gain(name, x.shape[-1])


def gelu(x):
    return x * 0.5 * (1 + torch.erf(x / 2**0.5))


def silu(x):
    return x * torch.sigmoid(x)


def causal_conv(w, name, x, width):
    """Depthwise; the last row of the weight multiplies the current token."""
    length, channels = x.shape
    taps = w.get(f"{name}.weight", width, channels)
    padded = torch.cat([x.new_zeros(width - 1, channels), x])
    rows = [(padded[t : t + width] * taps).sum(0) for t in range(length)]
    return torch.stack(rows) + w.get(f"{name}.bias", channels)


def split_heads(x, heads):
    """[T, H * dh] to [H, T, dh]."""
    return x.reshape(len(x), heads, -1).transpose(0, 1)


def join_heads(x):
    """[H, T, dh] to [T, H * dh]."""
    return x.transpose(0, 1).flatten(1)
