"""The three losses, each as a mean over the picks."""

from dataclasses import dataclass

import torch
from torch.nn.functional import softplus


@dataclass(frozen=True)
class Lesson:
    """The step's negatives are the first `rivals` items. Under gBCE each pick takes them all."""

    rivals: int
    binary: bool = False
    beta: float = 1.0
    corrected: bool = False
    skips_seen: bool = False
    tags: int = 0


def mean_loss(lesson, logits, targets, histories, corrections):
    """`logits` is [picks, V], and `histories` holds the set of items that each pick has seen."""
    losses = []
    for z, target, seen in zip(logits + corrections, targets, histories, strict=True):
        exempt = {target} | (seen if lesson.skips_seen else set())
        rivals = [item for item in range(lesson.rivals) if item not in exempt]
        if lesson.binary:
            terms = lesson.beta * softplus(-z[target]) + softplus(z[rivals]).sum()
            losses.append(terms / (lesson.rivals + 1))
        else:
            losses.append(-torch.log_softmax(z[[target, *rivals]], 0)[0])
    return torch.stack(losses).mean()
