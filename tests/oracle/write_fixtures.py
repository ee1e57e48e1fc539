"""Writes the fixtures that tests/models/test_oracle.c checks the C models against.

    python tests/oracle/write_fixtures.py

Needs torch, numpy and safetensors. Each file of fixtures/ holds one case:

    metadata "record"      the model's name and settings, as in a model file
    item_counts            [V]
    batch.offsets          [sequences + 1]
    batch.items            [tokens]
    batch.times            [tokens] milliseconds, and batch.query_times; only in data with times
    batch.picks            [picks] the tokens that have a target, and batch.targets
    logits, loss           [picks, V] and [1]
    weight.NAME            each weight, and gradient.NAME its gradient

Results are computed in float64 and rounded to float32.
"""

import json
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file

from layers import Settings, Weights
from network import sequence_logits

FOLDER = Path(__file__).parent / "fixtures"
ITEMS = 23


@dataclass(frozen=True)
class Case:
    model: str
    settings: Settings = field(default_factory=Settings)
    has_times: bool = True
    lengths: tuple = (4, 1, 9, 2, 7)


def small(model, has_times=True, **changes):
    """Three blocks, so that one both receives a variance and passes one on."""
    return Case(model, Settings(**{"dim": 8, "layers": 3, **changes}), has_times)


def long(model, **changes):
    """Sequences that span several of the tuned kernels' tiles, at an awkward head size."""
    return Case(model, Settings(dim=6, max_len=70, **changes), lengths=(33, 70))


CASES = {
    "sasrec": Case("sasrec"),
    "sasrec-cosine": small("sasrec", layers=1, similarity="cosine", temperature=0.2),
    "sasrec-bft": Case("sasrec-bft", Settings(dim=12, heads=3, layers=3)),
    "sasrec-bft-long": long("sasrec-bft"),
    "sasrec-bft-frequency": small("sasrec-bft", layers=2, bft_prior="frequency"),
    "sasrec-bft-mlp": small("sasrec-bft", layers=2, bft_prior="mlp"),
    "sasrec-bft-nu-s0": small("sasrec-bft", layers=2, bft_nu=2.5, bft_s0=0.3),
    "sasrec-bft-no-kriging": small("sasrec-bft", bft_kriging=False),
    "sasrec-bft-no-gain": small("sasrec-bft", bft_gain=False),
    "sasrec-bft-no-jacobian": small("sasrec-bft", bft_jacobian=False),
    "sasrec-bft-no-process-noise": small("sasrec-bft", bft_process_noise=False),
    "sasrec-bft-no-gain-gradient": small("sasrec-bft", bft_gain_gradient=False),
    "bert4rec": small("bert4rec", layers=2),
    "bert4rec-bft": small("bert4rec-bft"),
    "bert4rec-bft-frequency-cosine": small(
        "bert4rec-bft", layers=2, bft_prior="frequency", similarity="cosine", temperature=0.2
    ),
    "hstu": Case("hstu"),
    "hstu-no-times": small("hstu", has_times=False, layers=2),
    "hstu-no-time-bias": small("hstu", layers=1, time_bias=False),
    "hstu-next-cosine": small("hstu", layers=2, query_time="next", similarity="cosine"),
    "hstu-bft": Case("hstu-bft", Settings(dim=12, heads=3, layers=3)),
    "hstu-bft-long": long("hstu-bft"),
    "hstu-bft-mlp-nu-s0": small("hstu-bft", bft_prior="mlp", bft_nu=2.5, bft_s0=0.3),
    "hstu-bft-no-kriging": small("hstu-bft", bft_kriging=False),
    "hstu-bft-no-gain": small("hstu-bft", bft_gain=False),
    "hstu-bft-no-process-noise": small("hstu-bft", bft_process_noise=False),
    "hstu-bft-no-gain-gradient": small("hstu-bft", bft_gain_gradient=False),
    "ssm": Case("ssm"),
    "mhc-ssm": small("mhc-ssm", streams=3, sinkhorn_rounds=3),
    "mhc-ssm-adapters": Case("mhc-ssm-adapters"),
    "xlstm": Case("xlstm"),
    "xlstm-mm": small("xlstm", layers=2, blocks="mm"),
    "xlstm-long": long("xlstm", layers=3, heads=1, blocks="sm"),
}


def make_batch(case):
    random = np.random.RandomState(1)
    offsets = np.cumsum([0, *case.lengths])
    tokens = offsets[-1]
    items = random.randint(ITEMS, size=tokens)
    if case.model.startswith("bert4rec"):
        picks = np.union1d(np.flatnonzero(random.rand(tokens) < 0.4), offsets[1:] - 1)
        targets = items[picks]
        items[picks] = ITEMS
    else:
        picks = np.flatnonzero(np.arange(tokens) % 7 != 2)
        targets = random.randint(ITEMS, size=len(picks))
    batch = {"offsets": offsets, "items": items, "picks": picks, "targets": targets}
    batch = {name: values.astype(np.int32) for name, values in batch.items()}
    if case.has_times:
        # Gaps from none at all, through fractions of a second, to months.
        gaps = np.exp(random.uniform(3, 23, tokens + 1)) * (random.rand(tokens + 1) > 0.15)
        times = 1_400_000_000_000 + np.cumsum(gaps.astype(np.int64))
        batch["times"] = times[:-1]
        batch["query_times"] = times[1:] if case.settings.query_time == "next" else times[:-1]
    return batch


def make_fixture(case):
    batch = make_batch(case)
    counts = np.arange(ITEMS, dtype=np.int64) ** 2 % 41
    w, rows = Weights(), []
    for start, end in pairwise(batch["offsets"]):
        items = torch.tensor(batch["items"][start:end]).long()
        clock = None
        if case.has_times:
            clock = batch["times"][start:end].tolist(), batch["query_times"][start:end].tolist()
        rows.append(
            sequence_logits(w, case.model, case.settings, items, clock, torch.tensor(counts))
        )
    logits = torch.cat(rows)[batch["picks"]]
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(batch["targets"]).long())
    loss.backward()

    results = {"logits": logits, "loss": loss.reshape(1)}
    for name, weight in w.tensors.items():
        results[f"weight.{name}"] = weight
        results[f"gradient.{name}"] = 0 * weight if weight.grad is None else weight.grad
    tensors = {
        name: values.detach().float().contiguous().numpy() for name, values in results.items()
    }
    return tensors | {f"batch.{name}": batch[name] for name in batch} | {"item_counts": counts}


def main():
    FOLDER.mkdir(exist_ok=True)
    for stale in FOLDER.glob("*.safetensors"):
        stale.unlink()
    for name, case in CASES.items():
        settings = asdict(case.settings) | {"dropout": 0, "attention_dropout": 0}
        record = {"model": case.model, "settings": settings, "has_times": case.has_times}
        path = FOLDER / f"{name}.safetensors"
        save_file(make_fixture(case), path, metadata={"record": json.dumps(record)})


if __name__ == "__main__":
    main()
