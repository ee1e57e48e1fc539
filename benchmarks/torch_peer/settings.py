"""The settings that shape a model, under the names that a model file records."""

from dataclasses import dataclass, fields
from typing import Any

# The peer has these settings at one value only.
FIXED = {
    "bft_kriging": True,
    "bft_gain": True,
    "bft_jacobian": True,
    "bft_process_noise": True,
    "bft_prior": "item",
}


@dataclass(frozen=True)
class Settings:
    dim: int = 64
    layers: int = 2
    heads: int = 2
    max_len: int = 50
    dropout: float = 0.5
    attention_dropout: float = 0.3
    similarity: str = "dot"
    temperature: float = 0.05
    time_bias: bool = True
    bft_gain_gradient: bool = True
    bft_nu: float = 1.0
    bft_s0: float = 1.0
    streams: int = 4
    sinkhorn_rounds: int = 8
    blocks: str = "ms"


def settings_from_record(record: dict[str, Any]) -> Settings:
    recorded = record["settings"]
    for name, value in FIXED.items():
        if record["model"].endswith("-bft") and recorded[name] != value:
            raise NotImplementedError(f"the PyTorch peer has only {name} = {value}")
    values = {field.name: recorded[field.name] for field in fields(Settings)}
    return Settings(**values | {"time_bias": recorded["time_bias"] and record["has_times"]})
