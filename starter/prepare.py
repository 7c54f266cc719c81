"""Turns what launch/fetch-data.sh --starter fetches into rows for the ready files to learn."""

import argparse
import ast
import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

CLASSES = ["negative", "neutral", "positive"]
DOMAINS = ["coursera", "food", "laptop", "phone", "restaurant"]
TRANSLATIONS = ["de", "es", "zh"]
AMAZON_DOMAIN, AMAZON_SCORER, AMAZON_POOL = 1200, 3000, 13_000

Row = dict[str, str]


class Sentence(NamedTuple):
    text: str
    opinions: list[tuple[str, str]]  # an aspect, which is blank if none is named, and its label


def label_of(spelled: str) -> str:
    return next((name for name in CLASSES if name.startswith(spelled.lower())), "conflict")


def lines_of(file: Path) -> list[str]:
    return file.read_bytes().decode(errors="replace").rstrip("\n").split("\n")


def m_absa(*files: Path) -> Iterator[Sentence]:
    """A line is a text, then ####, then a list of an aspect, a category and a label each."""
    for line in (line for file in files for line in lines_of(file)):
        text, _, triples = line.rpartition("####")
        opinions = [
            ("" if aspect == "NULL" else aspect, label_of(label))
            for aspect, _, label in ast.literal_eval(triples.strip())
        ]
        yield Sentence(text, opinions)


def mams(*files: Path) -> Iterator[Sentence]:
    for sentence in (one for file in files for one in ElementTree.parse(file).iter("sentence")):
        terms = [term.attrib for term in sentence.iter("aspectTerm")]
        opinions = [(term["term"], label_of(term["polarity"])) for term in terms]
        yield Sentence(sentence.findtext("text", ""), opinions)


def tweets(folder: Path) -> Iterator[Row]:
    """Some have characters as escapes, and some of those are halves of an emoji."""
    labels = lines_of(folder / "train_labels.txt")
    for text, label in zip(lines_of(folder / "train_text.txt"), labels, strict=True):
        plain = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
        whole = plain.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        yield {"text": whole, "label": CLASSES[int(label)]}


def reviews(files: Iterable[Path]) -> Iterator[Row]:
    for line in (line for file in files for line in lines_of(file)):
        text, _, label = line.rpartition("\t")
        yield {"text": text, "label": "positive" if int(label) == 1 else "negative"}


def amazon(folder: Path) -> list[Row]:
    """Every second task, shuffled. The others are left out, so that they can measure it."""
    held_out = [*folder.glob("*_dev.tsv"), *folder.glob("*_test.tsv")]
    seen = {row["text"] for row in reviews(held_out)}
    rows = []
    for row in reviews(sorted(folder.glob("*_train.tsv"))[::2]):
        if row["text"] not in seen:
            seen.add(row["text"])
            rows.append(row)
    random.Random(0).shuffle(rows)
    return rows


def examples() -> Iterator[Row]:
    for line in lines_of(Path(__file__).with_name("examples.tsv"))[1:]:
        text, label = line.split("\t")
        yield {"text": text, "label": label}


def as_wholes(sentences: Iterable[Sentence]) -> Iterator[Row]:
    """A sentence with no opinion is neutral, and one whose opinions differ has no one label."""
    for text, opinions in sentences:
        labels = {label for _, label in opinions} or {"neutral"}
        if len(labels) == 1 and labels != {"conflict"}:
            yield {"text": text, "label": labels.pop()}


def as_aspects(sentences: Iterable[Sentence]) -> Iterator[Row]:
    for text, opinions in sentences:
        for aspect, label in opinions or [("", "neutral")]:
            yield {"text": text, "aspect": aspect, "label": label}


def write(file: Path, rows: Iterable[Row]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    source, out = given.data / "opinions", given.out

    shuffled = amazon(given.data / "amazon24")
    write(out / "scorer", shuffled[:AMAZON_SCORER])
    # An encoder parts the reviews that it was adapted to too well, so the pool has others.
    write(out / "pool", shuffled[:AMAZON_POOL])
    write(out / "candidates", shuffled[AMAZON_POOL:])
    english = {
        "amazon": shuffled[:AMAZON_DOMAIN],
        "examples": list(examples()),
        "tweets": list(tweets(source / "xlm-t/english")),
    }
    for domain in DOMAINS:
        folder = source / "m-absa" / domain / "en"
        sentences = list(m_absa(folder / "train.txt", folder / "dev.txt"))
        english[domain] = list(as_wholes(sentences))
        write(out / "aspects" / domain, as_aspects(sentences))
    write(
        out / "aspects/mams", as_aspects(mams(source / "mams/train.xml", source / "mams/val.xml"))
    )

    # Translations stay with their originals, or leaving one domain out would leave nothing out.
    translated = m_absa(*(source / f"m-absa/food/{code}/train.txt" for code in TRANSLATIONS))
    multilingual = english | {
        "food": [*english["food"], *as_wholes(translated)],
        "german-tweets": list(tweets(source / "xlm-t/german")),
    }
    for name, domains in {"english": english, "multilingual": multilingual}.items():
        for domain, rows in domains.items():
            write(out / name / domain, rows)


if __name__ == "__main__":
    main()
