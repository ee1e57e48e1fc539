"""The diagonal state-space block: alone, and over mHC's streams with or without adapters."""

import torch

from layers import causal_conv, linear, rms_norm, silu


def branch(w, x):
    dim = x.shape[1]
    u, gate = linear(w, "in", rms_norm(w, "norm", x), 2 * dim).chunk(2, -1)
    u = silu(causal_conv(w, "conv", u, 3))
    a, b, c, d = (w.get(f"scan.{name}", dim, spread=1.0) for name in "abcd")
    state, rows = 0.0, []
    for u_t in u:
        state = torch.sigmoid(a) * state + b * u_t
        rows.append(c * state + d * u_t)
    return linear(w, "out", torch.stack(rows) * torch.sigmoid(gate), dim)


def encode(w, settings, h):
    for index in range(settings.layers):
        h = h + branch(w.under(f"blocks.{index}"), h)
    return h


def sinkhorn(z, rounds):
    m = torch.exp(z - z.max(1, keepdim=True).values)
    for _ in range(rounds):
        m = m / (m.sum(1, keepdim=True) + 1e-8)
        m = m / (m.sum(0, keepdim=True) + 1e-8)
    return m


def adapt(w, settings, x, side, stream):
    """x + A(x, gamma), with the gamma of one stream on the side "before" or "after"."""
    w, rank = w.under("adapter"), max(1, settings.dim // 8)
    gamma = w.get(side, settings.streams, rank, mean=1.0)[stream]
    hidden = silu(linear(w, "down", rms_norm(w, "norm", x), rank))
    return x + linear(w, "up", hidden * gamma, settings.dim)


def blend(shares, streams):
    return sum(share * stream for share, stream in zip(shares, streams, strict=True))


def mhc_block(w, settings, streams, adapters):
    n = settings.streams
    read = torch.softmax(w.get("read", n, spread=1.0), 0)
    write = torch.softmax(w.get("write", n, spread=1.0), 0)
    # Far enough from doubly stochastic that the number of rounds shows.
    mix = sinkhorn(w.get("mix", n, n, spread=3.0), settings.sinkhorn_rounds)
    if adapters:
        streams = [adapt(w, settings, streams[i], "before", i) for i in range(n)]
    y = branch(w, blend(read, streams))
    received = [adapt(w, settings, y, "after", i) if adapters else y for i in range(n)]
    return [blend(mix[i], streams) + write[i] * received[i] for i in range(n)]


def encode_mhc(w, settings, x, adapters):
    n = settings.streams
    streams = linear(w, "expand", x, n * settings.dim).chunk(n, -1)
    for index in range(settings.layers):
        streams = mhc_block(w.under(f"blocks.{index}"), settings, streams, adapters)
    return blend(torch.softmax(w.get("merge", n, spread=1.0), 0), streams)
