"""Repeats an exported model's predictions with h5py and torch.nn.GRU.

    kan_dist export shop.h5 --task Books -o books.h5
    kan_dist predict books.h5 --tokens reviews.txt | python predict.py books.h5

It serves every method but best, srk and lsc, with train.tail_tokens at 0.
"""

import json
import sys

import h5py
import torch

with h5py.File(sys.argv[1]) as file, torch.no_grad():
    about = json.loads(file["about"][()])
    classes, longest = about["tasks"][0]["classes"], int(about["settings"]["train.max_tokens"])
    temperature = json.loads(file["lineage"][()])["updates"][-1]["temperature"]
    letters, starts = file["vectors/letters"][()].tobytes(), file["vectors/starts"][()]
    # Backwards, so that the first row of a repeated word wins.
    rows = {letters[starts[i] : starts[i + 1]]: i for i in reversed(range(len(starts) - 1))}
    vectors = file["vectors/vectors"]

    def tensors(group: h5py.Group) -> dict[str, torch.Tensor]:
        return {name: torch.tensor(values[()]) for name, values in group.items()}

    task = file["tensors/tasks/0"]
    hidden = task["head/weight"].shape[1]
    gru, head = torch.nn.GRU(vectors.shape[1], hidden), torch.nn.Linear(hidden, len(classes))
    gru.load_state_dict(tensors(task.get("kb") or file["tensors/kb"]))
    head.load_state_dict(tensors(task["head"]))
    mask = torch.tensor(task["mask"][()]) if "mask" in task else torch.ones(hidden)
    if "tensors/claimed" in file:  # HAT also masks the recurrence
        gru.weight_hh_l0.mul_(mask)

    for line in sys.stdin:
        if not json.loads(line)["tokens"]:
            print(json.dumps({"label": None, "probability": None}))
            continue
        tokens = [token.encode() for token in json.loads(line)["tokens"][:longest]]
        words = torch.zeros(len(tokens), vectors.shape[1])
        for position, token in enumerate(tokens):
            if token in rows:
                words[position] = torch.tensor(vectors[rows[token]])
        states, _ = gru(words)
        best = (head(states[-1] * mask) / temperature).softmax(0).max(0)
        print(json.dumps({"label": classes[best.indices], "probability": best.values.item()}))
