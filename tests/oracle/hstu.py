"""HSTU. `p` is BFT's variance, or None without BFT."""

import math

import torch

import bft
from layers import join_heads, linear, silu, split_heads, standardise, variance

TIME_BUCKETS = 129


def bucket(milliseconds):
    seconds = max(abs(milliseconds) / 1000, 1)
    return min(TIME_BUCKETS - 1, math.floor(math.log(seconds) / 0.301))


def attention_bias(w, settings, length, clock):
    """[T, T]. `clock` is None, or two lists: the events' times and the times they are seen from."""
    distances = [[max(t - j, 0) for j in range(length)] for t in range(length)]
    bias = w.get("position_bias", settings.max_len, spread=1.0)[torch.tensor(distances)]
    if clock is None:
        return bias
    times, query_times = clock
    buckets = [[bucket(now - then) for then in times] for now in query_times]
    return bias + w.get("time_bias", TIME_BUCKETS, spread=1.0)[torch.tensor(buckets)]


def observation_variance(w, settings, a, u, v):
    """The sandwich estimate R [T, D], from weights [H, T, T], gates [T, D], values [H, T, dh]."""
    rows = []
    for t in range(len(u)):
        m = t + 1
        weights, values = a[:, t, :m, None], v[:, :m]
        e = (weights * values).sum(1).flatten()
        squares = (weights**2 * (values - values.mean(1, keepdim=True)) ** 2).sum(1).flatten()
        spread = squares / (variance(e) + 1e-6)
        out = w.matrix("out", settings.dim, settings.dim)
        measured = (u[t] ** 2 * m * spread / (settings.bft_nu + m - 1)) @ out**2
        rows.append(measured + bft.prior_variance(settings, m) + bft.NOISE_FLOOR)
    return torch.stack(rows)


def block(w, settings, h, p, clock, last):
    length, dim = h.shape
    u, *vqk = silu(linear(w, "uvqk", standardise(h, 1e-6), 4 * dim, bias=False)).chunk(4, -1)
    v, q, k = (split_heads(part, settings.heads) for part in vqk)
    a = (silu(q @ k.mT + attention_bias(w, settings, length, clock)) / settings.max_len).tril()
    if p is not None and settings.bft_kriging:
        lam = bft.precision(p)
        a = a * torch.stack([lam / lam[: t + 1].mean() for t in range(length)])
    observed = linear(w, "out", u * standardise(join_heads(a @ v), 1e-6), dim)

    gain = 1.0
    if p is not None:
        gain, p = bft.update(settings, p, observation_variance(w, settings, a, u, v))
        if not last:
            p = bft.predict(w, settings, p, jacobian=0.0)
    return h + gain * observed, p


def encode(w, settings, h, p, clock):
    for index in range(settings.layers):
        h, p = block(
            w.under(f"blocks.{index}"), settings, h, p, clock, index == settings.layers - 1
        )
    return h
