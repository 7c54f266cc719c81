"""The plain CRF beside CRFsuite on the same features, with each product held out in turn.

Start it with: launch/bench.sh crfsuite --data DIR
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

import pycrfsuite

Sentence = list[list[str]]


def read(path: Path) -> list[Sentence]:
    blocks = path.read_text().strip().split("\n\n")
    return [[line.split("\t") for line in block.split("\n") if line[0] != "#"] for block in blocks]


def labels_of(sentence: Sentence) -> list[str]:
    return [row[9][-1] if row[9].startswith("Aspect=") else "O" for row in sentence]


def spans(labels: list[str]) -> set[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for i, label in enumerate(labels):
        if label != "O":
            goes_on = label == "I" and found and found[-1][1] == i
            found.append((found.pop()[0] if goes_on else i, i + 1))
    return set(found)


def features(sentence: Sentence, reliable: set[str]) -> list[list[str]]:
    words, tags = (["", *(row[column] for row in sentence), ""] for column in (1, 4))
    words = [word.lower() for word in words]
    found = [
        [
            f"{kind}{k}={values[i + k]}"
            for kind, values in [("w", words), ("t", tags)]
            for k in range(3)
        ]
        for i in range(len(sentence))
    ]
    for i, row in enumerate(sentence, 1):
        if words[i] in reliable:
            found[i - 1].append(f"reliable {tags[i]}")
        if (head := int(row[6])) and row[7] != "punct":
            for own, role, other in [(i, "dependent", head), (head, "head", i)]:
                found[own - 1].append(f"{row[7]} {role} {tags[other]} {words[other] in reliable}")
                if words[own] in reliable:
                    found[own - 1].append(f"reliable {row[7]} {role}")
    return found


def aspect_words(product: list[Sentence]) -> set[str]:
    return {
        row[1].lower()
        for one in product
        for row, label in zip(one, labels_of(one), strict=True)
        if label != "O"
    }


def held_out_f1(training: list[list[Sentence]], test: list[Sentence]) -> float:
    labelled = [aspect_words(product) for product in training]
    trainer = pycrfsuite.Trainer(
        verbose=False,
        params={"c2": 0.5, "feature.possible_states": True, "feature.possible_transitions": True},
    )
    for i, product in enumerate(training):
        others = set[str]().union(*labelled[:i], *labelled[i + 1 :])
        for sentence in product:
            trainer.append(features(sentence, others), labels_of(sentence))
    reliable = set[str]().union(*labelled)
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger = pycrfsuite.Tagger()
        tagger.open(file.name)
    pairs = [(spans(tagger.tag(features(one, reliable))), spans(labels_of(one))) for one in test]
    return 2 * sum(len(a & b) for a, b in pairs) / max(1, sum(len(a) + len(b) for a, b in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of NAME.conllu")
    folder = parser.parse_args().data
    command = ["kan_dist", "aspects", "benchmark", "--json", "--data", str(folder)]
    ours = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    products = [read(path) for path in sorted(folder.glob("*.conllu"))]
    theirs = mean(
        held_out_f1([other for other in products if other is not held], held) for held in products
    )
    print(
        json.dumps(
            {**{key: ours[key] for key in ["precision", "recall", "f1"]}, "crfsuite_f1": theirs}
        )
    )


if __name__ == "__main__":
    main()
