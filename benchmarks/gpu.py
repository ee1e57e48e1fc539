"""gpu.py SEQREC DATA.db --max-len N --batch N [--epochs N] [--share S] [--json FILE]

Times a training epoch of every model in seqrec and in eager PyTorch (torch_peer), on one device and
one after the other. Both use width 64, 2 blocks, 2 heads, the last window of each history, the full
softmax, no tags, and TF32 products. Ours is the median of the epochs after the first, which records
the steps, and includes building and uploading the batches. PyTorch's is timed after a warm-up, over
a share of the batches, which are already on the device. scripts/gpu-check runs this.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import torch

from torch_peer.histories import read_histories
from torch_peer.model import MODELS, create
from torch_peer.settings import Settings
from torch_peer.training import time_epoch


def time_seqrec(options: argparse.Namespace, name: str) -> float:
    settings = Settings()
    with tempfile.TemporaryDirectory() as folder:
        command = [options.seqrec, "train", options.data, "-o", f"{folder}/model", "--json"]
        command += f"""--model {name} --device cuda --windows last --epochs {options.epochs}
            --eval-every 0 --max-len {options.max_len} --batch {options.batch} --mask-rate 0.4
            --loss softmax --no-skip-seen --no-item-features
            --dim {settings.dim} --layers {settings.layers} --heads {settings.heads}
            --dropout {settings.dropout} --attention-dropout {settings.attention_dropout}""".split()
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr)
    epochs = json.loads(result.stdout)["epochs"][1:]
    return float(statistics.median(epoch["train_seconds"] for epoch in epochs))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("seqrec", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--max-len", type=int, required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--share", type=float, default=0.5)
    parser.add_argument("--torch-device", default="cuda")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()

    torch.set_float32_matmul_precision("high" if options.torch_device == "cuda" else "highest")
    histories = read_histories(options.seqrec, options.data)
    settings = Settings(max_len=options.max_len, time_bias=histories.times is not None)
    print(f"{'seconds an epoch':<18}{'seqrec':>9}{'PyTorch':>9}{'ratio':>8}")
    rows = []
    for name in MODELS:
        ours = time_seqrec(options, name)
        model = create(name, settings, histories.item_count)
        peer = time_epoch(model, histories, options.batch, options.torch_device, options.share)
        print(f"{name:<18}{ours:>9.4f}{peer.seconds:>9.4f}{peer.seconds / ours:>8.1f}", flush=True)
        rows.append({"model": name, "seqrec_seconds": ours, "pytorch_seconds": peer.seconds})
        if options.json:  # After each model, so that a run cut short leaves what it measured.
            options.json.write_text(json.dumps({"torch": torch.__version__, "models": rows}))


if __name__ == "__main__":
    main()
