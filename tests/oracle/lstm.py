"""xLSTM's two blocks, both in their recurrent form."""

import math

import torch

from layers import (
    causal_conv,
    gelu,
    join_heads,
    layer_norm,
    linear,
    silu,
    split_heads,
    standardise,
)


def block_diagonal(stacked):
    """The whole matrix, from its square blocks one above another."""
    return torch.block_diag(*stacked.split(stacked.shape[1]))


def group_norm(w, x, heads):
    return join_heads(standardise(split_heads(x, heads))) * w.gain("cell_norm", x.shape[1])


def stabilised_gates(input_gate, forget_gate, mu):
    """Returns i, f and the new stabiliser, which takes no gradient."""
    log_forget = torch.nn.functional.logsigmoid(forget_gate)
    new_mu = torch.maximum(log_forget + mu, input_gate).detach()
    return torch.exp(input_gate - new_mu), torch.exp(log_forget + mu - new_mu), new_mu


def mlstm_cell(q, k, v, input_gates, forget_gates):
    """One head: q, k and v are [T, dh], and the gates [T]."""
    k = k / math.sqrt(k.shape[1])
    memory, normaliser, mu, rows = 0.0, 0.0, -math.inf, []
    for t in range(len(q)):
        i, f, mu = stabilised_gates(input_gates[t], forget_gates[t], mu)
        memory = f * memory + i * torch.outer(k[t], v[t])
        normaliser = f * normaliser + i * k[t]
        scale = torch.maximum((q[t] @ normaliser).abs(), torch.exp(-mu))
        rows.append(q[t] @ memory / (scale + 1e-6))
    return torch.stack(rows)


def mlstm_block(w, settings, x):
    heads, inner = settings.heads, 2 * settings.dim
    m, z = linear(w, "up", layer_norm(w, "norm", x), 2 * inner, bias=False).chunk(2, -1)
    c = silu(causal_conv(w, "conv", m, 4))
    q = c @ block_diagonal(w.get("q.weight", inner, 4))
    k = c @ block_diagonal(w.get("k.weight", inner, 4))
    v = m @ block_diagonal(w.get("v.weight", inner, 4))
    gates = linear(w, "gates", torch.cat([q, k, v], -1), 2 * heads).T
    q, k, v = (split_heads(part, heads) for part in (q, k, v))
    h = [mlstm_cell(q[i], k[i], v[i], gates[i], gates[heads + i]) for i in range(heads)]
    h = group_norm(w, torch.cat(h, -1), heads) + w.get("skip", inner, mean=1.0) * c
    return x + linear(w, "down", h * silu(z), settings.dim, bias=False)


def slstm_cell(inputs, recurrent):
    """For the input gate, forget gate, cell input and output gate: inputs [T, D], R [D, D]."""
    h = torch.zeros_like(inputs[0][0])
    cell, normaliser, mu, rows = 0.0, 0.0, -math.inf, []
    for t in range(len(inputs[0])):
        it, ft, zt, ot = (x[t] + h @ r for x, r in zip(inputs, recurrent, strict=True))
        i, f, mu = stabilised_gates(it, ft, mu)
        cell = f * cell + i * torch.tanh(zt)
        normaliser = f * normaliser + i
        h = torch.sigmoid(ot) * cell / normaliser
        rows.append(h)
    return torch.stack(rows)


def slstm_block(w, settings, x):
    dim, head_size = settings.dim, settings.dim // settings.heads
    normed = layer_norm(w, "norm", x)
    p = silu(causal_conv(w, "conv", normed, 4))
    sources = {"input_gate": p, "forget_gate": p, "cell_input": normed, "output_gate": normed}
    inputs = [
        source @ block_diagonal(w.get(f"{name}.weight", dim, head_size))
        + w.get(f"{name}.bias", dim)
        for name, source in sources.items()
    ]
    recurrent = [block_diagonal(r) for r in w.get("recurrent", 4 * dim, head_size).chunk(4)]
    x = x + group_norm(w, slstm_cell(inputs, recurrent), settings.heads)

    inner = 8 * math.ceil(math.ceil(13 * dim / 10) / 8)
    a, b = linear(w, "ffn_up", layer_norm(w, "ffn_norm", x), 2 * inner, bias=False).chunk(2, -1)
    return x + linear(w, "ffn_down", gelu(a) * b, dim, bias=False)


def encode(w, settings, x):
    for index in range(settings.layers):
        block = {"m": mlstm_block, "s": slstm_block}[settings.blocks[index % len(settings.blocks)]]
        x = block(w.under(f"blocks.{index}"), settings, x)
    return x
