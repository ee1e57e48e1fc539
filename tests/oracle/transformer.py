"""The block of SASRec and BERT4Rec. `p` is BFT's variance, or None without BFT."""

import math

import torch

import bft
from layers import gelu, join_heads, layer_norm, linear, split_heads, variance


def observation_variance(w, settings, a, v):
    """R [T, D], from the attention weights [H, T, T] and the values [H, T, dh]."""
    spread = (a @ (v * v) - (a @ v) ** 2).clamp(min=0)
    n = 1 / (a * a).sum(-1, keepdim=True)
    out = w.matrix("attention_out", settings.dim, settings.dim)
    measured = join_heads(spread / (settings.bft_nu + n - 1)) @ out**2
    return measured + bft.prior_variance(settings, n).mean(0) + bft.NOISE_FLOOR


@torch.no_grad()
def ffn_jacobian(w, h, z):
    """The diagonal of the FFN's Jacobian, with the norm's mean and deviation held fixed."""
    dim, inner = h.shape[1], z.shape[1]
    slope = 0.5 * (1 + torch.erf(z / 2**0.5)) + z * torch.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    paths = w.matrix("ffn_in", dim, inner).T * w.matrix("ffn_out", inner, dim)
    return (slope @ paths) * w.gain("ffn_norm", dim) / torch.sqrt(variance(h) + 1e-5)


def block(w, settings, h, p, causal, last):
    length, dim = h.shape
    qkv = linear(w, "qkv", layer_norm(w, "attention_norm", h), 3 * dim)
    q, k, v = (split_heads(part, settings.heads) for part in qkv.chunk(3, -1))
    scores = q @ k.mT / math.sqrt(dim // settings.heads)
    if p is not None and settings.bft_kriging:
        scores = scores + torch.log(bft.precision(p))
    if causal:
        scores = scores.masked_fill(torch.ones(length, length).triu(1).bool(), -math.inf)
    a = torch.softmax(scores, -1)
    observed = linear(w, "attention_out", join_heads(a @ v), dim)

    gain = 1.0
    if p is not None:
        gain, p = bft.update(settings, p, observation_variance(w, settings, a, v))
    h = h + gain * observed

    z = linear(w, "ffn_in", layer_norm(w, "ffn_norm", h), 4 * dim)
    predicted = linear(w, "ffn_out", gelu(z), dim)
    if p is not None and not last:
        p = bft.predict(w, settings, p, ffn_jacobian(w, h, z))
    return h + predicted, p


def encode(w, settings, h, p, causal):
    for index in range(settings.layers):
        h, p = block(
            w.under(f"blocks.{index}"), settings, h, p, causal, index == settings.layers - 1
        )
    return h
