"""kan_dist adapt's steps in PyTorch with transformers, on the batches that bench --adapt exported.

It trains what kan_dist does: the same layers, by updates of the same rank, without dropout.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

Json = dict[str, Any]


class LowRank(torch.nn.Module):
    def __init__(self, dense: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        dense.weight.requires_grad_(False)
        self.dense = dense
        self.down = torch.nn.Linear(dense.in_features, rank, bias=False)
        self.up = torch.nn.Linear(rank, dense.out_features, bias=False)
        torch.nn.init.zeros_(self.up.weight)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.dense(rows) + self.up(self.down(rows))


class Peer(torch.nn.Module):
    def __init__(self, encoder: str, exported: Json, rank: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder, add_pooling_layer=False).eval()
        self.encoder.encoder.layer = self.encoder.encoder.layer[: exported["layers"]]
        self.encoder.embeddings.requires_grad_(False)
        settings = exported["settings"]
        frozen = int(settings["adapt.frozen_layers"])
        self.encoder.encoder.layer[:frozen].requires_grad_(False)
        for owner in list(self.encoder.encoder.layer[frozen:].modules()) if rank > 0 else []:
            for name, child in list(owner.named_children()):
                if isinstance(child, torch.nn.Linear):
                    setattr(owner, name, LowRank(child, rank))
        head = {name: torch.tensor(values) for name, values in exported["head"].items()}
        self.weight = torch.nn.Parameter(head["weight"].view(len(head["bias"]), -1))
        self.bias = torch.nn.Parameter(head["bias"])
        self.register_buffer("centre", head["centre"])
        self.anchor = float(settings["adapt.anchor"]) / exported["spread"]
        # PyTorch does not train in int8, so it gets the fastest floats that the processor has.
        self.in_bf16 = exported["precision"] == "bf16" or (
            exported["precision"] == "int8" and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
        )

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        mask = batch["mask"]
        with torch.autocast(mask.device.type, torch.bfloat16, enabled=self.in_bf16):
            states = self.encoder(batch["tokens"], attention_mask=mask).last_hidden_state
        vectors = torch.nn.functional.normalize((states.float() * mask[..., None]).sum(1))
        logits = torch.nn.functional.linear(vectors - self.centre, self.weight, self.bias)
        moved = (vectors - batch["anchors"]).square().sum(1).mean()
        return torch.nn.functional.cross_entropy(logits, batch["labels"]) + self.anchor * moved


def padded(batch: Json, device: str) -> dict[str, torch.Tensor]:
    longest = max(map(len, batch["tokens"]))
    rows = {
        "tokens": [text + [0] * (longest - len(text)) for text in batch["tokens"]],
        "mask": [[1] * len(text) + [0] * (longest - len(text)) for text in batch["tokens"]],
    }
    return {name: torch.tensor(values, device=device) for name, values in (batch | rows).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", type=Path)
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    exported = json.loads(given.batches.read_text())
    peer = Peer(given.encoder, exported, int(exported["settings"]["adapt.rank"])).to(given.device)
    for weight in peer.encoder.encoder.parameters():
        # Or autocast would convert each frozen matrix again at every step.
        if peer.in_bf16 and not weight.requires_grad:
            weight.data = weight.data.bfloat16()
    trained = [weight for weight in peer.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=1e-5, fused=True)

    def take_steps(batches: list[dict[str, torch.Tensor]]) -> float:
        start = time.perf_counter()
        for batch in batches:
            optimiser.zero_grad()
            peer(batch).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1)
            optimiser.step()
        peer.bias.detach().cpu()
        return time.perf_counter() - start

    first, *timed = (padded(batch, given.device) for batch in exported["batches"])
    take_steps([first])
    tokens = sum(int(batch["mask"].sum()) for batch in timed)
    print(json.dumps({"adapt_tokens_per_s": tokens / take_steps(timed)}))


if __name__ == "__main__":
    main()
