"""Invented opinions on aspects, and heads that the tiny encoder has learned from them."""

import csv
import random

ASPECTS = [f"tool{i}" for i in range(4)]


def opinions(count, seed=0):
    """Rows of text, aspect and label. Each text praises one aspect and blames another."""
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        sides = draw.sample([("good", "positive"), ("bad", "negative")], 2)
        named = list(zip(draw.sample(ASPECTS, 2), sides, strict=True))
        text = " ; but ".join(clause(draw, aspect, kind) for aspect, (kind, _) in named)
        rows += [(text, aspect, label) for aspect, (_, label) in named]
    return rows


def clause(draw, aspect, kind):
    return f"so{draw.randrange(8)} {kind}{draw.randrange(8)} {aspect} {kind}{draw.randrange(8)}"


def write_table(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_opinions(path, count, seed=0):
    return write_table(path, ("text", "aspect", "label"), opinions(count, seed))


def equip(shop):
    """A model m.h5, and the flags that let it find aspects."""
    for seed in range(3):
        write_opinions(shop.folder / f"products/p{seed}.csv", 80, seed)
    shop.lab.run("aspects", "learn", "heads.h5", "--data", "products", "--encoder", "encoder")
    shop.stock("book")
    return ["--aspect-heads", "heads.h5"]


def write_guestbook(path, filler="so1"):
    """Only tool0 turns bad in the autumn, and only the branch North has a bad tool1."""
    draw = random.Random(0)
    rows = []
    for row in range(240):
        month, branch = row // 20 + 1, ["North", "South", filler][row % 3]
        first = clause(draw, "tool0", "bad" if month > 8 else "good")
        second = clause(draw, "tool1", "bad" if branch == "North" else "good")
        text = f"{first}. {second} {filler}." if row % 4 else first
        rows.append((f"2025-{month:02}-{row % 20 + 1:02}", branch, text))
    return write_table(path, ("Date", "Branch", "Review"), rows)
