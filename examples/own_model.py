"""Takes a small PyTorch model through seqrec's split, slices and paired test.

python examples/own_model.py DATA.db
"""

import sys

import pandas as pd
import torch

import seqrec

database = sys.argv[1]
events = seqrec.export(database)
events["code"], items = pd.factorize(events["item"])

# The model predicts an item from the one before it, and learns from training events alone.
train = events[events["part"] == "train"]
pairs = train.assign(before=train.groupby("user")["code"].shift()).dropna(subset="before")
before, after = (torch.tensor(pairs[name].to_numpy("int64")) for name in ("before", "code"))
histories = events[events["part"] != "test"].groupby("user")["code"].agg(list)


def lists_of(seed: int) -> pd.DataFrame:
    torch.manual_seed(seed)
    model = torch.nn.Sequential(torch.nn.Embedding(len(items), 32), torch.nn.Linear(32, len(items)))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(10):
        for batch in torch.randperm(len(before)).split(512):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(before[batch]), after[batch]).backward()
            optimiser.step()
    rows = []
    for user, history in histories.items():
        scores = model(torch.tensor(history[-1])).detach()
        scores[history] = -torch.inf
        best = items[scores.topk(10).indices.numpy()]
        rows += [(user, rank, item) for rank, item in enumerate(best, 1)]
    return pd.DataFrame(rows, columns=["user", "rank", "item"])


study = seqrec.bench(
    database,
    "own_study",
    predictions={"mine": [lists_of(seed) for seed in (1, 2, 3)]},
    models=["markov"],
    compare=("mine", "markov"),
)
tests = study.comparisons().query("metric == 'ndcg@10'")
print(tests[["group", "name", "difference", "low", "high", "p_holm"]].to_string())
