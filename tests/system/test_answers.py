"""predict, on an analytic model: without a task, routed, explained, and what to label next."""

import csv
import io
import math

import pytest
from clients import invent
from harness import json_lines


def lines_of(rows):
    return "".join(f"{text}\n" for text, _ in rows)


def test_the_general_head_needs_a_task_that_is_known_to_be_sentiment(shop):
    liked = {"liked": "good", "not": "bad"}
    shop.learn("book", invent(120, "book", liked))
    shop.lab.start("predict", "m.h5", "--general").refuses("--positive", "starter")
    shop.start("toy", invent(120, "toy", liked), "--positive", "fine").refuses("liked, not")
    shop.learn("toy", invent(120, "toy", liked), "--positive", "liked")
    assert [answer["label"] for answer in shop.predict("--general")[:2]] == ["positive", "negative"]
    assert shop.score(invent(100, "toy", seed=1), "--general")["accuracy"] > 0.95


def test_routing_finds_the_client_or_says_that_it_knows_none(shop):
    shop.stock("book", "toy", "wine")
    for domain, expected in [("toy", "toy"), ("wine", "wine"), ("tool", "unknown")]:
        text = lines_of(invent(40, domain, seed=1))
        routed = shop.predict("--route", "--unknown", f"{domain}.csv", text=text)
        assert sum(answer["task"] == expected for answer in routed) >= 34
        for answer, told in zip(routed, shop.predict("--task", "toy", text=text), strict=True):
            assert answer["task"] != "toy" or told.items() <= answer.items()
    assert len((shop.folder / "tool.csv").read_text().splitlines()) > 34


def test_the_shares_of_an_explanation_add_up_and_point_at_the_words(shop):
    shop.learn("book", invent(300, classes={"a": "good", "b": "bad", "c": "spam"}))
    texts = [
        "book1 Good1 so2 good3 book2",
        "é😀 &amp; 好 it was n't bad4,bad2!",
        "so1 " * 100 + "spam3 spam4",
    ]
    text = "".join(f"{line}\n" for line in texts)
    answers = shop.predict("--explain", text=text)
    for line, answer, plain in zip(texts, answers, shop.predict(text=text), strict=True):
        assert plain.items() <= answer.items()
        odds = answer["probability"] / max(answer["probabilities"][answer["runner_up"]], 1e-6)
        total = answer["base"] + sum(word["weight"] for word in answer["explanation"])
        assert min(total, 7) == pytest.approx(min(math.log(odds), 7), abs=0.01)
        for word in answer["explanation"]:
            assert line[word["start"] : word["end"]] == word["text"]
    strongest = sorted(answers[0]["explanation"], key=lambda word: word["weight"])[-2:]
    assert {word["text"] for word in strongest} == {"Good1", "good3"}
    assert answers[2]["explanation"][-1]["text"] == "spam4"


def test_a_terminal_gets_colours_and_none_of_the_reviews_control_codes(shop):
    shop.stock("book")
    (shop.folder / "in.txt").write_text("good1 \x1b]0;title\x07 good2 bad3\n")
    spawn = "import pty; pty.spawn(['kan_dist', 'predict', 'm.h5', '--explain', 'in.txt'])"
    job = shop.lab.spawn("python3", "-c", spawn, env={"TERM": "xterm", "NO_COLOR": ""})
    shown = job.ends_with(0).stdout
    assert "\x1b[" in shown
    assert "\x1b]" not in shown
    assert "good2" in shown


def test_the_least_sure_rows_come_as_a_file_that_learn_takes(shop):
    shop.stock("book")
    mixed = ['=good1 bad1, "so2"', "good2 bad3 book1", "bad5 good5 book3"]
    text = lines_of(invent(30, seed=1)) + "".join(f"{line}\n" for line in [*mixed, mixed[0], ""])
    sure = [answer["probability"] for answer in shop.predict(text=text)]
    least = ["predict", "m.h5", "--least-sure", "3"]
    chosen = json_lines(shop.lab.run(*least, text=text).stdout)
    assert [sure[row["id"] - 1] for row in chosen] == sorted(sure[:-2])[:3]

    shop.lab.run(*least, "-o", "label.csv", text=text)
    rows = list(csv.reader(io.StringIO((shop.folder / "label.csv").read_text())))
    rows[1][-1], rows[2][-1], rows[3][-1] = "positive", "negative", "Positive"
    with (shop.folder / "label.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    job = shop.lab.run("learn", "m.h5", "--task", "book", "--train", "label.csv", "--add")
    assert "123 in all" in job.stdout
    shop.lab.start(*least, "-o", "label.csv", text=text).refuses("holds labelled reviews")


def test_an_answer_does_not_depend_on_its_batch_or_the_threads(shop):
    shop.stock("book")
    rows = [(text[: 5 + i], label) for i, (text, label) in enumerate(invent(60, seed=1))]
    together = shop.predict("--threads", "2", text=lines_of(rows))
    backwards = shop.predict("--threads", "1", text=lines_of(rows[:9:-1]))
    assert [one["probabilities"] for one in backwards] == [
        one["probabilities"] for one in together[:9:-1]
    ]
