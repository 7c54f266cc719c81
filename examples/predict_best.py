"""Repeats the predictions of an exported task of the method best that has the shared head.

kan_dist predict books.h5 --tokens reviews.txt | python predict_best.py books.h5
"""

import json
import math
import sys

import h5py
import numpy as np
import torch
from xxhash import xxh3_64_intdigest


def buckets_of(tokens: list[bytes]) -> dict[tuple[int, int], int]:
    """Of the runs of one to three words, by their first and last word."""
    words = [xxh3_64_intdigest(token) % 2**32 for token in tokens]
    found = {}
    for first in range(len(words)):
        code = 1
        for last in range(first, min(first + 3, len(words))):
            code = (code ^ words[last]) * 0x9E3779B97F4A7C15 % 2**64
            found[first, last] = code >> 42
            code ^= code >> 29
    return found


def ngram_weights(group: h5py.Group) -> torch.Tensor:
    negatives, positives, precision, information = group["values"][()].T
    lean = np.log((positives + 4) / (negatives + 4) * group["totals"][0] / group["totals"][1])
    used = np.unpackbits(group["used"][()].view(np.uint8), bitorder="little").astype(bool)
    weights = np.zeros(2**22)
    weights[used] = information / (1 / (0.018 + 0.12 * lean**2) + precision)
    return torch.tensor(weights)


with h5py.File(sys.argv[1]) as file, torch.no_grad():
    about = json.loads(file["about"][()])
    longest, tail = (int(about["settings"][f"train.{key}_tokens"]) for key in ["max", "tail"])
    temperature = json.loads(file["lineage"][()])["updates"][-1]["temperature"]
    letters, starts = file["vectors/letters"][()].tobytes(), file["vectors/starts"][()]
    rows = {letters[starts[i] : starts[i + 1]]: i for i in reversed(range(len(starts) - 1))}
    vectors, task = file["vectors/vectors"], file["tensors/tasks/0"]

    if "weight" in task["head"]:
        sys.exit("this task has a head of its own, which the example does not cover")
    hidden = int(about["settings"]["model.hidden"])
    width = vectors.shape[1]
    gru = torch.nn.GRU(width + 3, hidden)
    ngram_inputs = file["tensors/ngram_inputs/weight"][()]
    attention, polarity = torch.nn.Linear(hidden, 1), torch.nn.Linear(hidden, 1)
    for name, layer in [("kb", gru), ("attention", attention), ("polarity", polarity)]:
        stored = {key: values[()] for key, values in file["tensors"][name].items()}
        if layer is gru:
            stored["weight_ih_l0"] = np.hstack([stored["weight_ih_l0"], ngram_inputs])
        layer.load_state_dict({key: torch.tensor(values) for key, values in stored.items()})
    weights = ngram_weights(file["tensors/ngrams"])

    for line in sys.stdin:
        if not json.loads(line)["tokens"]:
            print(json.dumps({"label": None, "probability": None}))
            continue
        tokens = [token.encode() for token in json.loads(line)["tokens"]]
        runs = buckets_of(tokens)
        buckets = sorted(set(runs.values()))
        counted = weights[buckets].sum() * math.sqrt(200 / (len(buckets) + 1))
        words = torch.zeros(max(len(tokens), 1), width + 3)
        for position, token in enumerate(tokens):
            if token in rows:
                words[position, :width] = torch.tensor(vectors[rows[token]])
        for (first, last), bucket in runs.items():
            words[last, width + last - first] = 8 * weights[bucket]
        if len(tokens) > longest:
            words = torch.cat([words[: longest - tail], words[len(tokens) - tail :]])
        states, _ = gru(words)
        review = ((4 * attention(states)).clamp(-20, 20).softmax(0) * states).sum(0)

        odds = float(polarity(review)) + task["head/bias"][1] - task["head/bias"][0]
        odds += float(about["settings"]["best.ngram_weight"]) * float(
            counted + task["ngrams/biases"][1]
        )
        label = about["tasks"][0]["classes"][int(odds > 0) ^ task["ngrams/reversed"][()]]
        print(
            json.dumps(
                {"label": label, "probability": 1 / (1 + math.exp(-abs(odds) / temperature))}
            )
        )
