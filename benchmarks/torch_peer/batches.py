"""Packed batches, and the padded view of them that attention needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor


@dataclass
class Window:
    """One sequence of a batch."""

    items: Sequence[int]
    picks: Sequence[int]  # The positions whose output is wanted.
    targets: Sequence[int] = ()  # For each pick, in training.
    times: Sequence[int] | None = None  # Milliseconds.
    query_times: Sequence[int] | None = None  # By default, the events' own times.


class Batch:
    """The windows' tokens end to end. Outputs come in the order of the windows and their picks.

    For attention the windows are padded in groups. A GPU gets one group, for the fewest launches.
    On a CPU, lengths within a factor of two share a group, which wastes far less arithmetic.
    """

    def __init__(self, windows: Sequence[Window], device: str = "cpu") -> None:
        def tensor(values: object) -> Tensor:
            return torch.from_numpy(np.asarray(values, dtype=np.int64)).to(device)

        order = sorted(range(len(windows)), key=lambda i: -len(windows[i].items))
        ordered = [windows[i] for i in order]
        lengths = np.array([len(window.items) for window in ordered])
        starts = np.cumsum(lengths) - lengths
        positions = np.arange(lengths.sum()) - np.repeat(starts, lengths)
        start_of = dict(zip(order, starts, strict=True))

        self.longest = int(lengths[0])
        self.items = tensor(np.concatenate([window.items for window in ordered]))
        self.positions = tensor(positions)
        self.remaining = tensor(np.repeat(lengths, lengths) - 1 - positions)
        self.picks = tensor([start_of[i] + p for i, w in enumerate(windows) for p in w.picks])
        self.targets = tensor([target for window in windows for target in window.targets])
        self.times = None  # [T, 2]: each event's time, and the time it looks back from.
        if windows[0].times is not None:
            pairs = [np.array([w.times, w.query_times or w.times]).T for w in ordered]
            self.times = tensor(np.concatenate(pairs))

        groups = groupby(lengths.tolist(), lambda n: (n - 1).bit_length() if device == "cpu" else 0)
        self.shapes = [(len(group), group[0]) for group in (list(g) for _, g in groups)]
        widths = np.array([width for count, width in self.shapes for _ in range(count)])
        self.slots = None  # Each token's row among the padded ones, if there is any padding.
        if widths.sum() > lengths.sum():
            self.slots = tensor(np.repeat(np.cumsum(widths) - widths, lengths) + positions)

        # For a recurrence: every first token, then every second, and so on.
        by_step = np.argsort(positions, kind="stable")
        self.to_steps, self.from_steps = tensor(by_step), tensor(np.argsort(by_step))
        self.step_sizes: list[int] = np.bincount(positions).tolist()

    def pad(self, x: Tensor) -> list[Tensor]:
        """[T, C] to one [windows, length, C] for each group, with zeros after a window's end."""
        sizes = [count * width for count, width in self.shapes]
        if self.slots is not None:
            x = x.new_zeros(sum(sizes), x.shape[1]).index_copy_(0, self.slots, x)
        parts = x.split(sizes) if len(sizes) > 1 else [x]
        return [part.view(*shape, -1) for part, shape in zip(parts, self.shapes, strict=True)]

    def unpad(self, groups: list[Tensor]) -> Tensor:
        """One [windows, heads, length, C] for each group, to [T, heads, C]."""
        rows = [group.transpose(1, 2).flatten(0, 1) for group in groups]
        x = torch.cat(rows) if len(rows) > 1 else rows[0]
        return x if self.slots is None else x.index_select(0, self.slots)

    def earlier(self, x: Tensor, steps: int) -> Tensor:
        """Each token's row from `steps` tokens before it, or zeros before its window's start."""
        return x.roll(steps, 0) * (self.positions >= steps)[:, None]


def query(items: Sequence[int], times: Sequence[int] | None = None, device: str = "cpu") -> Batch:
    """A batch that asks what follows one history."""
    return Batch([Window(items, [len(items) - 1], times=times)], device)
