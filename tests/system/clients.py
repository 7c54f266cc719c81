"""A tiny random encoder, and invented clients for the method analytic."""

import csv
import json
import random
import sys

import h5py
import numpy as np
from harness import ROOT, json_lines

sys.path.append(str(ROOT / "bench"))
from random_encoder import write_encoder

KINDS = ["good", "bad", "so", "book", "toy", "wine", "tool", "spam"]
WORDS = [f"{kind}{i}" for kind in KINDS for i in range(8)]
SENTIMENT = {"negative": "bad", "positive": "good"}
MOODS = {"negative": "bad", "neutral": "so", "positive": "good"}
RUSSIAN = "Очень хороший отель, нам всё понравилось и мы обязательно вернёмся"
TEXTS = "good1 so2 good3 book1\nbad4 so5 toy2 bad1\nso6 wine3\n"


def tiny_encoder(folder, seed=0):
    write_encoder(folder, WORDS, width=96, layers=2, heads=3, positions=64, seed=seed)


def invent(count, domain="book", classes=SENTIMENT, seed=0):
    """Rows of text and label. A class's kind of word tells it, with one word of any class."""
    draw = random.Random(f"{domain} {seed}")
    rows = []
    for row in range(count):
        label = list(classes)[row % len(classes)]
        kinds = [classes[label]] * 4 + [draw.choice(list(classes.values())), "so"] + [domain] * 5
        draw.shuffle(kinds)
        rows.append((" ".join(f"{kind}{draw.randrange(8)}" for kind in kinds), label))
    return rows


def stored(model, groups=("tensors", "sums")):
    """Every dataset of those groups, as bytes."""
    with h5py.File(model) as file:
        paths = []
        file.visit(paths.append)
        return {
            path: np.asarray(file[path][()]).tobytes()
            for path in paths
            if path.startswith(groups) and isinstance(file[path], h5py.Dataset)
        }


def make_ready(shop, model="m.h5", *flags):
    (shop.folder / "domains").mkdir(exist_ok=True)
    for domain in ["book", "toy", "wine"]:
        shop.write(f"domains/{domain}.csv", invent(150, domain, MOODS))
    return shop.lab.run("starter", model, "--data", "domains", "--encoder", "encoder", *flags)


class Shop:
    """An engineer's folder, in which m.h5 is the model unless another is named."""

    def __init__(self, lab):
        self.lab, self.folder = lab, lab.folder
        self.model = lab.folder / "m.h5"
        tiny_encoder(lab.folder / "encoder")

    def write(self, name, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        return name

    def start(self, task, rows, *flags, model="m.h5", **options):
        file = self.write(f"rows{len(self.lab.jobs)}.csv", rows)
        flags = ["--task", task, "--train", file, "--encoder", "encoder", "--json", *flags]
        return self.lab.start("learn", model, *flags, **options)

    def learn(self, task, rows, *flags, **options):
        return json.loads(self.start(task, rows, *flags, **options).ends_with(0).stdout)

    def stock(self, *tasks, model="m.h5"):
        """Each task is named after its domain."""
        for task in tasks:
            self.learn(task, invent(120, task), model=model)

    def predict(self, *flags, model="m.h5", text=TEXTS):
        job = self.lab.run("predict", model, "--probabilities", *flags, text=text)
        return json_lines(job.stdout)

    def score(self, rows, *flags, model="m.h5"):
        file = self.write("scored.csv", rows)
        return json.loads(self.lab.run("eval", model, file, "--json", *flags).stdout)

    def encode(self, texts, *flags, encoder="encoder", **options):
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        (self.folder / "texts.jsonl").write_text(lines)
        arguments = ["encode", "--encoder", encoder, "texts.jsonl", "--json", *flags]
        return json_lines(self.lab.run(*arguments, **options).stdout)

    def vectors(self, texts, *flags, **options):
        return np.array([line["vector"] for line in self.encode(texts, *flags, **options)])

    def beside_model(self):
        return sorted(path.name for path in self.folder.glob("m.*"))
