"""Checks the oracle's blocks against other people's code.

    pip install torch xlstm "rectools[torch]"
    python tests/oracle/check_packages.py

The mLSTM and sLSTM blocks are compared with the authors' `xlstm` package, and the HSTU block with
RecTools. Each foreign block runs in float64 on our weights, rearranged into its layout. The table
gives the largest difference, relative to the largest value, in the output and in any gradient.
Exits 1 if one is past its limit.
"""

import sys
from importlib.metadata import version

import torch
import xlstm
from rectools.models.nn.transformers.hstu import STULayer

import hstu
import lstm
from layers import Settings, Weights

SETTINGS = Settings(dim=48, heads=4, max_len=37)
DIM, HEADS, LENGTH = SETTINGS.dim, SETTINGS.heads, SETTINGS.max_len


def call(module, weights, *inputs):
    """Runs a module on the given weights, which must replace all of its own."""
    assert weights.keys() == dict(module.named_parameters()).keys()
    return torch.func.functional_call(module, weights, inputs)


def blocks(stacked):
    """Square blocks one above another, to [blocks, out, in]."""
    size = stacked.shape[1]
    return stacked.reshape(-1, size, size).mT


def their_norm_and_conv(w):
    """The package stores a gain less 1."""
    return {
        "xlstm_norm.weight": w["norm.gain"] - 1,
        "xlstm.conv1d.conv.weight": w["conv.weight"].T[:, None],
        "xlstm.conv1d.conv.bias": w["conv.bias"],
    }


def weights_without(*biases):
    """The package's layer norms have no bias, so ours are held at zero."""
    return Weights({name: torch.zeros(DIM) for name in biases})


def run_mlstm(x):
    ours = weights_without("norm.bias")
    output = lstm.mlstm_block(ours, SETTINGS, x)
    w = ours.tensors
    layer = xlstm.mLSTMLayerConfig(
        embedding_dim=DIM, num_heads=HEADS, context_length=LENGTH, round_proj_up_to_multiple_of=8
    )
    weights = their_norm_and_conv(w) | {
        "xlstm.proj_up.weight": w["up.weight"].T,
        "xlstm.q_proj.weight": blocks(w["q.weight"]),
        "xlstm.k_proj.weight": blocks(w["k.weight"]),
        "xlstm.v_proj.weight": blocks(w["v.weight"]),
        "xlstm.mlstm_cell.igate.weight": w["gates.weight"].T[:HEADS],
        "xlstm.mlstm_cell.igate.bias": w["gates.bias"][:HEADS],
        "xlstm.mlstm_cell.fgate.weight": w["gates.weight"].T[HEADS:],
        "xlstm.mlstm_cell.fgate.bias": w["gates.bias"][HEADS:],
        "xlstm.mlstm_cell.outnorm.weight": w["cell_norm.gain"] - 1,
        "xlstm.learnable_skip": w["skip"],
        "xlstm.proj_down.weight": w["down.weight"].T,
    }
    block = xlstm.mLSTMBlock(xlstm.mLSTMBlockConfig(mlstm=layer, _num_blocks=1, _block_idx=0))
    return output, call(block, weights, x[None])[0], w


def run_slstm(x):
    ours = weights_without("norm.bias", "ffn_norm.bias")
    output = lstm.slstm_block(ours, SETTINGS, x)
    w = ours.tensors
    gates = ("input_gate", "forget_gate", "cell_input", "output_gate")
    weights = their_norm_and_conv(w) | {
        # The package feeds the projection that it calls fgate to the input gate, and vice versa.
        "xlstm.fgate.weight": blocks(w["input_gate.weight"]),
        "xlstm.igate.weight": blocks(w["forget_gate.weight"]),
        "xlstm.zgate.weight": blocks(w["cell_input.weight"]),
        "xlstm.ogate.weight": blocks(w["output_gate.weight"]),
        "xlstm.slstm_cell._recurrent_kernel_": torch.cat(blocks(w["recurrent"]).chunk(4), 1),
        "xlstm.slstm_cell._bias_": torch.cat([w[f"{gate}.bias"] for gate in gates]),
        "xlstm.group_norm.weight": w["cell_norm.gain"] - 1,
        "ffn_norm.weight": w["ffn_norm.gain"] - 1,
        "ffn.proj_up.weight": w["ffn_up.weight"].T,
        "ffn.proj_down.weight": w["ffn_down.weight"].T,
    }
    config = xlstm.sLSTMBlockConfig(
        slstm=xlstm.sLSTMLayerConfig(embedding_dim=DIM, num_heads=HEADS, backend="vanilla"),
        feedforward=xlstm.FeedForwardConfig(embedding_dim=DIM, round_proj_up_to_multiple_of=8),
        _num_blocks=1,
        _block_idx=0,
    )
    return output, call(xlstm.sLSTMBlock(config), weights, x[None])[0], w


def run_hstu(x):
    """RecTools looks back from the next event's time, as --query-time next does."""
    seconds = torch.exp(16 * torch.rand(LENGTH + 1)).long().cumsum(0)
    times = (1000 * seconds).tolist()
    ours = Weights()
    output, _ = hstu.block(ours, SETTINGS, x, None, (times[:-1], times[1:]), last=True)
    w = ours.tensors
    weights = {
        "rel_attn.time_weights": w["time_bias"],
        "rel_attn.pos_weights": torch.cat([w["position_bias"].flip(0), torch.zeros(LENGTH - 1)]),
        "uvqk_proj": w["uvqk.weight"],
        "output_mlp.weight": w["out.weight"].T,
        "output_mlp.bias": w["out.bias"],
    }
    for norm in ("norm_input", "norm_attn_output"):
        weights |= {f"{norm}.weight": torch.ones(DIM), f"{norm}.bias": torch.zeros(DIM)}
    layer = STULayer(
        n_factors=DIM,
        n_heads=HEADS,
        linear_hidden_dim=DIM // HEADS,
        attention_dim=DIM // HEADS,
        session_max_len=LENGTH,
        relative_time_attention=True,
        relative_pos_attention=True,
        attn_dropout_rate=0,
        dropout_rate=0,
        epsilon=1e-6,
    )
    batch = {"x": torch.ones(1, LENGTH), "unix_ts": seconds[None]}
    causal, present = torch.ones(LENGTH, LENGTH).tril(), torch.ones(1, LENGTH, 1)
    return output, call(layer, weights, x[None], batch, causal, present, None)[0], w


def difference(ours, theirs):
    """Absolute for small values: sLSTM's input gate bias cancels, so its gradient is exactly 0."""
    return ((ours - theirs).abs().max() / theirs.abs().max().clamp(min=1)).item()


def compare(run):
    x = torch.randn(LENGTH, DIM, requires_grad=True)
    ours, theirs, weights = run(x)
    leaves = [x, *(weight for weight in weights.values() if weight.requires_grad)]
    upstream = torch.randn_like(ours)
    gradients = (torch.autograd.grad(output, leaves, upstream) for output in (ours, theirs))
    worst = torch.tensor([difference(*pair) for pair in zip(*gradients, strict=True)]).max()
    return difference(ours, theirs), worst.item()


def main():
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    # The package differentiates mLSTM's stabiliser, which acts only through the 1e-6 in the
    # denominator. We hold it fixed, so those gradients agree to about that size.
    checks = (
        ("mLSTM block", "xlstm", run_mlstm, 1e-5),
        ("sLSTM block", "xlstm", run_slstm, 1e-10),
        ("HSTU block", "rectools", run_hstu, 1e-10),
    )
    print("| ours | against | output | gradients | agrees |\n| --- | --- | --- | --- | --- |")
    verdicts = []
    for name, package, run, gradient_limit in checks:
        output, gradients = compare(run)
        verdicts.append(output <= 1e-10 and gradients <= gradient_limit)
        cells = (name, f"{package} {version(package)}", f"{output:.0e}", f"{gradients:.0e}")
        print("|", " | ".join(cells), "|", "yes |" if verdicts[-1] else "NO |")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
