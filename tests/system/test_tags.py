"""Several tags for a review, and erasing single reviews."""

import json
import random

import pytest
from clients import invent

TAGS = ["book", "toy", "wine"]


def tagged(count, seed=0):
    """No review has all three tags."""
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        tags = draw.sample(TAGS, draw.randrange(3))
        kinds = [*tags * 3, *["so"] * (8 - 3 * len(tags))]
        rows.append((" ".join(f"{kind}{draw.randrange(8)}" for kind in kinds), ";".join(tags)))
    return rows


def chances(answers):
    return [chance for answer in answers for chance in answer["probabilities"].values()]


def test_each_tag_has_a_head_of_its_own(shop):
    rows = tagged(300)
    shop.start("tags", rows).refuses("looks like several", "--tags")
    report = shop.learn("tags", rows, "--tags", "--test", shop.write("test.csv", tagged(50, 1)))
    assert (report["classes"], report["test_accuracy"] > 0.9) == (TAGS, True)
    assert shop.score(tagged(100, 1))["micro_f1"] > 0.95
    text = "book1 book2 book3 toy1 toy2 toy3 wine1 wine2 wine3\nso1 so2 so3\n"
    every, none = shop.predict(text=text)
    assert (every["tags"], every["label"], none["tags"]) == (TAGS, "book;toy;wine", [])

    shop.learn(
        "toy", [(text, "yes" if "toy" in tags else "no") for text, tags in rows], model="a.h5"
    )
    alone = [one["probabilities"]["yes"] for one in shop.predict(model="a.h5", text=text)]
    assert [one["probabilities"]["toy"] for one in [every, none]] == pytest.approx(alone, abs=1e-3)
    shop.lab.run("export", "m.h5", "-o", "export.h5")
    assert shop.predict(model="export.h5", text=text) == [every, none]
    shop.lab.start("predict", "m.h5", "--classes", "book,toy").refuses("any number of tags")


def test_tags_are_added_and_written_in_any_usual_way(shop):
    rows = tagged(120)
    shop.learn("tags", rows, "--tags", model="once.h5")
    expected = chances(shop.predict(model="once.h5"))
    shop.learn("tags", [row for row in rows if ";" not in row[1]], "--tags")
    shop.learn("tags", [(text, tags.upper().replace(";", ", ")) for text, tags in rows], "--add")
    assert chances(shop.predict()) == pytest.approx(expected, abs=1e-3)
    shop.start("tags", [("spam1 toy1", "toy;spam")], "--add").refuses("'spam'", "--new-classes")

    lines = [{"text": text, "tags": tags.split(";") if tags else []} for text, tags in rows]
    (shop.folder / "a.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    flags = ["--task", "tags", "--tags", "--train", "a.jsonl", "--encoder", "encoder"]
    shop.lab.run("learn", "json.h5", *flags)
    assert chances(shop.predict(model="json.h5")) == expected


@pytest.mark.parametrize("flags", [[], ["--tags"]])
def test_erasing_reviews_gives_the_model_that_never_had_them(shop, flags):
    rows = tagged(140) if flags else invent(140)
    rows = list(dict(rows).items())
    for model, own in {"m.h5": rows, "never.h5": rows[20:]}.items():
        shop.learn("book", own, *flags, model=model)
        shop.learn("toy", invent(12, "toy"), model=model)
    shop.lab.run("pin", "m.h5", "--task", "book")
    (shop.folder / "gone.txt").write_text(
        "".join(f"{text}\n" for text, _ in [*rows[:20], ("so1", 0)])
    )
    erase = ["forget", "m.h5", "--task", "book", "--rows", "gone.txt"]
    job = shop.lab.run(*erase)
    assert "erased 20 reviews" in job.stdout
    assert "does not hold 1 review" in job.stderr
    assert shop.beside_model() == ["m.h5"]
    shop.lab.run("refresh", "never.h5", "--task", "book")
    for task in ["book", "toy"]:
        never = chances(shop.predict("--task", task, model="never.h5"))
        assert chances(shop.predict("--task", task)) == pytest.approx(never, abs=1e-3)
    shop.lab.start(*erase).refuses("none of these reviews")
