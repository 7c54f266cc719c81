"""Writes CoNLL-U with spaCy's tags and parses. Start it with launch/parse.sh."""

import html
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span


class InputError(Exception):
    pass


def holds_labels(path: Path) -> bool:
    """Aspect files are one object, whose values are objects with tokens."""
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return bool(
        re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:\s*\{[^{}]*"(tokens|labels)"\s*:\s*\[', start)
    )


def labelled_sentences(path: Path) -> Iterator[tuple[list[str], list[str]]]:
    try:
        entries = json.loads(path.read_bytes())
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: this is not JSON; mend it") from error
    for key, entry in entries.items() if isinstance(entries, dict) else [("the top", None)]:
        match entry:
            case {"tokens": [*tokens], "labels": [*labels]} if len(tokens) == len(labels) and all(
                label in ("B", "I", "O") for label in labels
            ):
                yield ["_".join(str(token).split()) or "_" for token in tokens], labels
            case _:
                raise InputError(f"{path}: entry {key} needs tokens, and B, I or O for each")


def rows(sentence: Span | Doc, labels: list[str] | None = None) -> str:
    first = sentence[0].i
    lines = []
    for place, token in enumerate(sentence):
        head = 0 if token.head == token else token.head.i - first + 1
        note = f"Aspect={labels[place]}" if labels else "_"
        cells = [
            place + 1,
            token.text,
            "_",
            token.pos_,
            token.tag_,
            "_",
            head,
            token.dep_,
            "_",
            note,
        ]
        lines.append("\t".join(map(str, cells)) + "\n")
    return "".join(lines) + "\n"


def parse_labels(nlp: Language, place: Path) -> Iterator[str]:
    """Keeps the given tokens and sentences, so that the labels stay aligned."""
    files = sorted(place.glob("*.json")) if place.is_dir() else [place]
    sentences = [one for file in files for one in labelled_sentences(file) if one[0]]
    docs = (
        Doc(nlp.vocab, words, sent_starts=[i == 0 for i in range(len(words))])
        for words, _ in sentences
    )
    for doc, (_, labels) in zip(nlp.pipe(docs), sentences, strict=True):
        yield rows(doc, labels)


def parse_reviews(nlp: Language, place: Path, flags: list[str]) -> Iterator[str]:
    command = ["kan_dist", "inspect", "--texts", *flags, "--", str(place)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        texts = (html.unescape(json.loads(line)) for line in reader.stdout or [])
        printable = (" ".join(re.sub(r"[\x00-\x1f]", " ", text).split()) for text in texts)
        for doc in nlp.pipe((text[: nlp.max_length] for text in printable), batch_size=64):
            yield from map(rows, doc.sents)
    if reader.returncode != 0:
        sys.exit(reader.returncode)


def write(output: Path, sentences: Iterable[str], origin: Path) -> None:
    partial = output.with_name(f"{output.name}.part")
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(sentences)
        if partial.stat().st_size == 0:
            raise InputError(f"{origin}:1: there is no sentence; check that it is the right file")
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    origin, output = Path(sys.argv[1]), Path(sys.argv[2])
    try:
        if output.exists() and (output.suffix != ".conllu" or output.samefile(origin)):
            raise InputError(f"{output} exists and is no earlier result; give another name")
        nlp = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
        labelled = holds_labels(origin)
        write(
            output,
            parse_labels(nlp, origin) if labelled else parse_reviews(nlp, origin, sys.argv[3:]),
            origin,
        )
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
