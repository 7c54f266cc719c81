"""Measures a model's explanations, or the aspects or themes that it finds.

Start it with launch/bench.sh starter explanations|aspects|themes FILE. The file is JSON Lines with
`text`. For aspects it has a row for each `aspect` and `label`, and for themes each complaint's
`reason`. Other flags go to kan_dist.
"""

import argparse
import json
import math
import random
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

Json = dict[str, Any]
DELETED = 3


def predict(texts: Iterable[str], flags: list[str]) -> list[Json]:
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    command = ["kan_dist", "predict", *flags, "--format", "json", "--probabilities"]
    return list(
        map(json.loads, subprocess.check_output(command, input=lines.encode()).splitlines())
    )


def without(text: str, words: list[Json]) -> str:
    for word in sorted(words, key=lambda word: -word["start"]):
        text = text[: word["start"]] + text[word["end"] :]
    return text


def log_odds(answer: Json, explained: Json) -> float:
    given, other = (answer["probabilities"][explained[key]] for key in ["label", "runner_up"])
    return math.log(max(given, 1e-6) / max(other, 1e-6))


def explanations(rows: list[Json], flags: list[str]) -> None:
    answers = predict((row["text"] for row in rows), [*flags, "--explain"])
    explained = [
        (row["text"], answer)
        for row, answer in zip(rows, answers, strict=True)
        if len(answer.get("explanation", [])) > 2 * DELETED
    ]
    draw = random.Random(0)
    for name in ["the strongest", "random"]:
        shorter = []
        for text, answer in explained:
            words = sorted(answer["explanation"], key=lambda word: -word["weight"])
            chosen = draw.sample(words, DELETED) if name == "random" else words[:DELETED]
            shorter.append(without(text, chosen))
        moves = [
            abs(log_odds(before, before) - log_odds(after, before))
            for (_, before), after in zip(explained, predict(shorter, flags), strict=True)
            if after["label"] is not None
        ]
        print(f"Deleting {DELETED} {name} words moves the log odds by {mean(moves):.2f}")


def aspects(rows: list[Json], flags: list[str]) -> None:
    texts = list(dict.fromkeys(row["text"] for row in rows))
    wanted = {(row["text"], row["aspect"].lower(), row["label"]) for row in rows if row["aspect"]}
    found = {
        (text, one["text"].lower(), one["label"])
        for text, answer in zip(texts, predict(texts, [*flags, "--aspects"]), strict=True)
        for one in answer["aspects"]
    }
    for name, fields in {"terms": 2, "terms with their sentiment": 3}.items():
        truth, given = ({triple[:fields] for triple in side} for side in [wanted, found])
        print(f"F1 for {name}: {2 * len(truth & given) / (len(truth) + len(given)):.3f}")


def themes(rows: list[Json], flags: list[str]) -> None:
    lines = "".join(json.dumps({"text": row["text"]}) + "\n" for row in rows)
    command = ["kan_dist", "insights", "-", "--format", "json", "--json", "--model", *flags]
    found = json.loads(subprocess.check_output(command, input=lines.encode()))["themes"]
    reasons = {
        theme["theme"]: Counter(
            rows[quote["line"] - 1]["reason"] for quote in theme["complaints"] + theme["neutral"]
        )
        for theme in found
    }
    counted = sum(own.total() for own in reasons.values())
    purity = sum(max(own.values(), default=0) for own in reasons.values()) / counted
    named = sum(own[name] for name, own in reasons.items()) / counted
    commonest = max(Counter(row["reason"] for row in rows).values()) / len(rows)
    print(f"{len(found)} themes hold {counted / len(rows):.2f} of {len(rows)} complaints")
    print(f"Purity {purity:.2f}, against {commonest:.2f} for one theme; {named:.2f} by name")


def main() -> None:
    measures = {"explanations": explanations, "aspects": aspects, "themes": themes}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("what", choices=measures)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="starter")
    given, flags = parser.parse_known_args()
    rows = list(map(json.loads, given.file.read_bytes().splitlines()))
    measures[given.what](rows, [given.model, *flags])


if __name__ == "__main__":
    main()
