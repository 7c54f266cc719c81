"""TF-IDF and logistic regression on a folder of NAME_SPLIT.tsv[.gz] files: the linear baselines.

The pooled model keeps every task's text. Each model's regularisation is chosen on dev.
Start it with: launch/bench.sh pooled --data DIR
"""

import argparse
import gzip
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression


@dataclass
class Split:
    texts: list[str]
    labels: list[str]


def read_split(folder: Path, task: str, split: str) -> list[tuple[str, str]]:
    (path,) = folder.glob(f"{task}_{split}.tsv*")
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = (line.rpartition("\t") for line in content.decode().split("\n") if line.strip())
    return [(text, label.strip()) for text, _, label in rows]


def read_task(folder: Path, task: str) -> dict[str, Split]:
    """As kan_dist does, it drops the training rows that recur in dev or test."""
    rows = {split: read_split(folder, task, split) for split in ["train", "dev", "test"]}
    held_out = {text for text, _ in rows["dev"] + rows["test"]}
    rows["train"] = [row for row in rows["train"] if row[0] not in held_out]
    return {
        split: Split([text for text, _ in own], [label for _, label in own])
        for split, own in rows.items()
    }


def scores(tasks: list[dict[str, Split]]) -> tuple[float, float]:
    """The mean dev and test accuracy of one model trained on all of `tasks`."""
    vectorizer = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    features = vectorizer.fit_transform([text for task in tasks for text in task["train"].texts])
    labels = [label for task in tasks for label in task["train"].labels]

    def accuracy(model: LogisticRegression, split: str) -> float:
        return mean(
            float(model.score(vectorizer.transform(task[split].texts), task[split].labels))
            for task in tasks
        )

    models = [
        LogisticRegression(C=c, solver="liblinear", dual=True, random_state=0).fit(features, labels)
        for c in [3, 10, 30]
    ]
    dev, best = max((accuracy(model, "dev"), i) for i, model in enumerate(models))
    return dev, accuracy(models[best], "test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data
    names = sorted(path.name.partition("_train.tsv")[0] for path in folder.glob("*_train.tsv*"))
    if not names:
        parser.error(f"{folder} holds no NAME_train.tsv files")
    tasks = [read_task(folder, name) for name in names]
    alone = [scores([task]) for task in tasks]
    print("| Model | Dev | Test |\n| --- | --- | --- |")
    print(
        f"| One for each task | {mean(s[0] for s in alone):.4f} | {mean(s[1] for s in alone):.4f} |"
    )
    print("| All tasks pooled | {:.4f} | {:.4f} |".format(*scores(tasks)))


if __name__ == "__main__":
    main()
