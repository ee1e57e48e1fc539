"""Times an epoch of RecTools' SASRec, through its own `fit`, with the settings of one of our jobs.

RecTools pads every window to the full length, so all its batches cost the same, and a share of them
stands for the epoch. Preparing the dataset and the first batches are left out of the time.
"""

import time
from typing import Any

import pandas as pd
from pytorch_lightning import Callback, Trainer
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel

from torch_peer.histories import Histories
from torch_peer.settings import Settings

WARM_UP_STEPS = 2


class Stopwatch(Callback):
    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, *_: Any) -> None:
        outputs["loss"].item()  # Waits for a GPU.
        self.ends.append(time.perf_counter())


def as_dataset(histories: Histories) -> Dataset:
    rows = [
        (user, item, position, 1.0)
        for user, items in enumerate(histories.items)
        for position, item in enumerate(items)
    ]
    frame = pd.DataFrame(
        rows, columns=[Columns.User, Columns.Item, Columns.Datetime, Columns.Weight]
    )
    frame[Columns.Datetime] = pd.to_datetime(frame[Columns.Datetime], unit="s")
    return Dataset.construct(frame)


def time_epoch(
    histories: Histories, settings: Settings, batch_size: int, share: float, device: str = "cpu"
) -> tuple[float, float]:
    """Returns the seconds of a whole epoch, and the share of its batches that were timed."""
    batches = sum(len(items) > 1 for items in histories.items) / batch_size
    timed = min(max(1, round(share * batches)), int(batches) - WARM_UP_STEPS)
    if timed < 1:
        raise SystemExit(f"RecTools needs {WARM_UP_STEPS + 1} full batches to be timed")
    trainer = Trainer(
        accelerator=device,
        devices=1,
        max_epochs=1,
        limit_train_batches=WARM_UP_STEPS + timed,
        callbacks=[Stopwatch()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    model = SASRecModel(
        n_blocks=settings.layers,
        n_heads=settings.heads,
        n_factors=settings.dim,
        dropout_rate=settings.dropout,
        session_max_len=settings.max_len,
        loss="softmax",
        batch_size=batch_size,
    )
    # `fit` trains with a copy of this trainer, and so with a copy of the stopwatch.
    model._trainer = trainer
    model.fit(as_dataset(histories))
    ends = next(c for c in model.fit_trainer.callbacks if isinstance(c, Stopwatch)).ends
    return (ends[-1] - ends[WARM_UP_STEPS - 1]) / timed * batches, timed / batches
