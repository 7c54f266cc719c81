"""KAN's steps in idiomatic PyTorch, timed on the batches that kan_dist bench exported.

Prints real tokens a second as JSON, for padded and for packed input. On a GPU those use cuDNN with
TF32, and both are timed again with the whole model in fp16, which is the quickest that PyTorch has.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_sequence

HIDDEN = 300
S_MAX = 140.0


@dataclass
class Batch:
    tokens: Tensor  # [steps, reviews], padded with 0
    lengths: Tensor  # on the host, falling
    labels: Tensor

    def part(self, start: int, size: int) -> "Batch":
        rows = slice(start, start + size)
        return Batch(
            self.tokens[: self.lengths[start], rows], self.lengths[rows], self.labels[rows]
        )


def read_batch(batch: dict[str, Any], device: torch.device) -> Batch:
    reviews = [torch.tensor(tokens) for tokens in batch["tokens"]]
    lengths = torch.tensor([len(review) for review in reviews])
    return Batch(
        pad_sequence(reviews).to(device), lengths, torch.tensor(batch["labels"]).to(device)
    )


class Kan(nn.Module):
    def __init__(self, vectors: Tensor, packed: bool) -> None:
        super().__init__()
        self.packed = packed
        self.words = nn.Embedding.from_pretrained(vectors)
        self.dropout = nn.Dropout(0.5)
        self.kb = nn.GRU(vectors.shape[1], HIDDEN)
        self.head = nn.Linear(HIDDEN, 2)
        self.embedding = nn.Parameter(torch.randn(HIDDEN))
        self.ac_gru = nn.GRU(HIDDEN, HIDDEN)
        self.ac_head = nn.Linear(HIDDEN, 2)

    def inputs(self, batch: Batch) -> Tensor | PackedSequence:
        if not self.packed:
            return self.dropout(self.words(batch.tokens))
        tokens = pack_padded_sequence(batch.tokens, batch.lengths)
        return tokens._replace(data=self.dropout(self.words(tokens.data)))

    def last(self, gru: nn.GRU, inputs: Tensor | PackedSequence, batch: Batch) -> Tensor:
        states, final = gru(inputs)
        if self.packed:
            return final[0]
        return states[batch.lengths - 1, torch.arange(len(batch.lengths))]

    def mcl(self, batch: Batch) -> Tensor:
        return self.head(self.last(self.kb, self.inputs(batch), batch) * (self.embedding > 0))

    def ac(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            states, _ = self.kb(self.inputs(batch))
        mask = torch.sigmoid(S_MAX * self.embedding)
        masked = states._replace(data=states.data * mask) if self.packed else states * mask
        return self.ac_head(self.last(self.ac_gru, masked, batch))


def rate(work: Callable[[Batch], object], batches: list[Batch], warm_up: int) -> float:
    def run(some: list[Batch]) -> float:
        start = time.perf_counter()
        for batch in some:
            work(batch)
        if batches[0].labels.is_cuda:
            torch.cuda.synchronize()
        return time.perf_counter() - start

    run(batches[:warm_up])
    return sum(int(batch.lengths.sum()) for batch in batches) / run(batches)


def trainer(
    logits: Callable[[Batch], Tensor],
    weights: Iterable[Tensor],
    protected: Iterable[Tensor],
    open_rows: Tensor,
) -> Callable[[Batch], None]:
    adam = torch.optim.Adam(weights, lr=0.001, fused=True)

    def step(batch: Batch) -> None:
        adam.zero_grad()
        nn.functional.cross_entropy(logits(batch), batch.labels).backward()
        for weight in protected:
            weight.grad.view(len(open_rows), -1).mul_(open_rows)
        adam.step()

    return step


def measure(model: Kan, train: list[Batch], dev: Batch) -> dict[str, float]:
    warm_up = len(train) if dev.labels.is_cuda else 1
    open_rows = (model.embedding > 0).repeat(3).unsqueeze(1).to(model.embedding.dtype)
    kb = list(model.kb.parameters())
    ac = [model.embedding, *model.ac_gru.parameters(), *model.ac_head.parameters()]
    speeds = {
        "mcl": rate(
            trainer(model.mcl, [*kb, *model.head.parameters()], kb, open_rows), train, warm_up
        ),
        "ac": rate(trainer(model.ac, ac, [], open_rows), train, warm_up),
    }
    # Evaluation may choose its batches, so it gets the better of two sizes, sorted by length.
    model.eval()
    with torch.inference_mode():
        for name, logits in [("predict", model.mcl), ("ac_validation", model.ac)]:
            speeds[name] = max(
                rate(
                    logits,
                    [dev.part(start, size) for start in range(0, len(dev.lengths), size)],
                    warm_up,
                )
                for size in (64, 256)
            )
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", help="from kan_dist bench --export-batches")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    # Before any parallel work, so that the worker threads inherit it.
    torch.set_flush_denormal(True)
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)

    device = torch.device(arguments.device)
    batches = json.loads(Path(arguments.batches).read_text())
    vectors = 0.35 * torch.randn(batches["words"], batches["width"])  # GloVe's scale
    train = [read_batch(batch, device) for batch in batches["train"]]
    dev = read_batch(batches["dev"], device)
    precisions = {"": torch.float32}
    if device.type == "cuda":
        precisions["-fp16"] = torch.float16
    speeds = {
        name + suffix: measure(Kan(vectors, packed).to(device, precision), train, dev)
        for suffix, precision in precisions.items()
        for name, packed in {"padded": False, "packed": True}.items()
    }
    print(json.dumps(speeds))


if __name__ == "__main__":
    main()
