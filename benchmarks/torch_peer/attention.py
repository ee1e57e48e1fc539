"""The blocks of SASRec, BERT4Rec and HSTU, each with and without BFT.

A block takes and returns the hidden state h [T, D] and BFT's variance p, which is None without it.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch
from .layers import Block, LayerNorm, Linear, constant, normal, split_heads
from .settings import Settings

State = tuple[Tensor, Tensor | None]


class FilterBlock(Block):
    """BFT's update and predict steps."""

    def __init__(self, settings: Settings, passes_variance: bool) -> None:
        super().__init__(settings)
        self.noise = constant(-2, settings.dim) if passes_variance else None

    def prior(self, n: Tensor) -> Tensor:
        nu = self.settings.bft_nu
        return nu * self.settings.bft_s0 / (n * (n + (nu - 1))) + 1e-4

    def gain(self, p: Tensor, r: Tensor) -> Tensor:
        gain = p / (p + r)
        return gain if self.settings.bft_gain_gradient else gain.detach()

    def add_noise(self, p: Tensor) -> Tensor:
        return (p + functional.softplus(self.noise)).clamp(0.01, 100)


def attention_masks(batch: Batch, causal: bool) -> list[Tensor]:
    """For each group, what to add to the scores: 0, or minus infinity."""
    if causal:
        mask = torch.full((batch.longest,) * 2, -math.inf, device=batch.items.device).triu(1)
        return [mask[:width, :width] for _, width in batch.shapes]
    present = batch.pad(torch.ones(len(batch.items), 1, device=batch.items.device))
    return [group.log().mT[:, None] for group in present]


class TransformerBlock(FilterBlock):
    def __init__(self, settings: Settings, passes_variance: bool) -> None:
        super().__init__(settings, passes_variance)
        dim = settings.dim
        self.attention_norm, self.ffn_norm = LayerNorm(dim), LayerNorm(dim)
        self.qkv, self.attention_out = Linear(dim, 3 * dim), Linear(dim, dim)
        self.ffn_in, self.ffn_out = Linear(dim, 4 * dim), Linear(4 * dim, dim)

    def attend(self, qkv: Tensor, mask: Tensor) -> Tensor:
        q, k, v = split_heads(qkv, 3, self.settings.heads)
        rate = self.settings.attention_dropout if self.training else 0.0
        return functional.scaled_dot_product_attention(q, k, v, mask, rate)

    def krige(self, qkv: Tensor, mask: Tensor, log_precision: Tensor) -> Tensor:
        """Returns, side by side: the output, the two moments of v, and the sum of a squared."""
        q, k, v = split_heads(qkv, 3, self.settings.heads)
        scores = (q * q.shape[-1] ** -0.5) @ k.mT + (mask + log_precision.mT[:, None])
        a = scores.softmax(-1)
        output = self.drop(a, self.settings.attention_dropout) @ v
        return torch.cat([output, a @ torch.cat([v, v * v], -1), (a * a).sum(-1, True)], -1)

    def observe(
        self, qkv: list[Tensor], p: Tensor, batch: Batch, masks: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Returns the attention's output, and its variance R."""
        log_precision = batch.pad(p.reciprocal().mean(-1, True).log())
        parts = batch.unpad(list(map(self.krige, qkv, masks, log_precision)))
        e, mean, square, concentration = parts.split([parts.shape[-1] // 3] * 3 + [1], -1)
        n = concentration.reciprocal()
        spread = (square - mean * mean).relu() / (n + (self.settings.bft_nu - 1))
        r = torch.addmm(self.prior(n).mean(1), spread.flatten(1), self.attention_out.weight**2)
        return e, r

    def jacobian(self, h: Tensor, z: Tensor) -> Tensor:
        with torch.no_grad():
            slope = torch.ops.aten.gelu_backward(z.new_ones(()).expand_as(z), z)
            paths = self.ffn_in.weight.T * self.ffn_out.weight * self.ffn_norm.gain
            return (slope @ paths) * torch.rsqrt(h.var(-1, correction=0, keepdim=True) + 1e-5)

    def forward(self, h: Tensor, p: Tensor | None, batch: Batch, masks: list[Tensor]) -> State:
        qkv = batch.pad(self.qkv(self.attention_norm(h)))
        if p is None:
            e = batch.unpad(list(map(self.attend, qkv, masks)))
            h = h + self.drop(self.attention_out(e.flatten(1)))
        else:
            e, r = self.observe(qkv, p, batch, masks)
            gain = self.gain(p, r)
            h = torch.addcmul(h, gain, self.drop(self.attention_out(e.flatten(1))))
        z = self.ffn_in(self.ffn_norm(h))
        if self.noise is not None:
            p = self.add_noise((1 + self.jacobian(h, z)) ** 2 * gain * r)
        return h + self.drop(self.ffn_out(functional.gelu(z))), p


def time_buckets(batch: Batch) -> list[Tensor]:
    """For each group, [B, 1, L, L]."""
    assert batch.times is not None, "this model reads times"
    gaps = (
        times[:, None, :, 1, None] - times[:, None, None, :, 0] for times in batch.pad(batch.times)
    )
    return [((gap.abs() / 1000).clamp(min=1).log() / 0.301).long().clamp(max=128) for gap in gaps]


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """table[index], with a much faster backward pass."""
    return table.index_select(0, index.flatten()).view(index.shape)


class HstuBlock(FilterBlock):
    def __init__(self, settings: Settings, passes_variance: bool) -> None:
        super().__init__(settings, passes_variance)
        dim = settings.dim
        self.uvqk, self.out = Linear(dim, 4 * dim, bias=False), Linear(dim, dim)
        self.position_bias = normal(settings.max_len)
        self.time_bias = normal(129) if settings.time_bias else None
        steps = torch.arange(settings.max_len)
        distances = steps[:, None] - steps
        self.register_buffer("distances", distances.clamp(min=0), persistent=False)
        self.register_buffer("scale", (distances >= 0) / settings.max_len, persistent=False)

    def attend(self, vqk: Tensor, buckets: Tensor | None, precision: Tensor | None) -> Tensor:
        """Returns the output, and with BFT beside it the sum of a^2 (v - mean of v)^2."""
        v, q, k = split_heads(vqk, 3, self.settings.heads)
        length = vqk.shape[1]
        bias = look_up(self.position_bias, self.distances[:length, :length])
        if buckets is not None:
            bias = bias + look_up(self.time_bias, buckets)
        a = functional.silu(q @ k.mT + bias) * self.scale[:length, :length]
        if precision is None:
            return a @ v
        # The precisions scale rows and columns of a, so they are applied outside its products.
        visible = torch.arange(1, length + 1, device=v.device)[:, None]
        column = precision[:, None]
        row = visible / column.cumsum(2)
        mean = v.cumsum(2) / visible
        moments = (a * a) @ (column**2 * torch.cat([v * v, v, torch.ones_like(v[..., :1])], -1))
        second, first, total = moments.split([v.shape[-1]] * 2 + [1], -1)
        squares = (second + mean * (mean * total - 2 * first)).relu()
        return torch.cat([a @ (column * v) * row, squares * row**2], -1)

    def forward(self, h: Tensor, p: Tensor | None, batch: Batch, buckets: list[Tensor]) -> State:
        dim, absent = self.settings.dim, [None] * len(batch.shapes)
        projected = functional.silu(self.uvqk(functional.layer_norm(h, [dim], eps=1e-6)))
        u, vqk = projected.split([dim, 3 * dim], -1)
        precision = absent if p is None else batch.pad(p.reciprocal().mean(-1, True))
        e = batch.unpad(list(map(self.attend, batch.pad(vqk), buckets or absent, precision)))
        if p is not None:
            e, squares = e.chunk(2, -1)
        e = e.flatten(1)
        observed = self.out(self.drop(u * functional.layer_norm(e, [dim], eps=1e-6)))
        if p is None:
            return h + observed, None

        m = batch.positions[:, None] + 1.0
        scale = (
            m / (m + (self.settings.bft_nu - 1)) / (e.var(-1, correction=0, keepdim=True) + 1e-6)
        )
        r = torch.addmm(self.prior(m), u * u * squares.flatten(1) * scale, self.out.weight**2)
        gain = self.gain(p, r)
        if self.noise is not None:
            p = self.add_noise(gain * r)
        return torch.addcmul(h, gain, observed), p
