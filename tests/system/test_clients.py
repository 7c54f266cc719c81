"""learn, on an analytic model: clients come and grow."""

import json
import random
import signal

import h5py
import numpy as np
import pytest
from clients import SENTIMENT, invent, stored, tiny_encoder
from harness import EVERY_STEP, process_state, wait_for

THREE = {**SENTIMENT, "neutral": "so"}
SPAM = {"ham": "so", "junk": "spam"}


def chances(answers):
    return np.array([list(answer["probabilities"].values()) for answer in answers])


def test_a_new_client_draws_on_the_others_and_changes_none_of_their_answers(shop):
    shop.stock("book", "toy")
    before = [shop.predict("--task", task) for task in ["book", "toy"]]
    report = shop.learn("wine", invent(8, "wine"))
    shop.learn("a filter", invent(100, "tool", SPAM))
    assert [shop.predict("--task", task) for task in ["book", "toy"]] == before

    assert report["method"] == "analytic"
    assert {source["task"] for source in report["drew_on"]} == {"book", "toy"}
    assert report["expected_accuracy"] > report["expected_alone"]
    shop.learn("wine", invent(8, "wine"), model="alone.h5")
    unseen = invent(400, "wine", seed=1)
    alone = shop.score(unseen, model="alone.h5")["accuracy"]
    assert shop.score(unseen, "--task", "wine")["accuracy"] > max(alone, 0.95)


def test_it_warns_of_meaningless_or_swapped_labels_and_not_of_few(shop):
    shop.stock("book", "toy")
    draw = random.Random(0)
    noise = [(text, draw.choice(list(SENTIMENT))) for text, _ in invent(200, "wine")]
    swapped = invent(40, "tool", {"negative": "good", "positive": "bad"})
    assert "next to nothing" in shop.learn("noise", noise)["warnings"][0]
    assert "swapped" in shop.learn("swapped", swapped)["warnings"][0]
    assert shop.learn("few", invent(4, "wine"))["warnings"] == []


def test_adding_rows_and_a_class_equals_learning_them_at_once(shop):
    months = [invent(40), invent(30, classes=THREE, seed=1), invent(1, seed=2)]
    shop.learn("book", months[0])
    reports = [shop.learn("book", month, "--add", "--new-classes=neutral") for month in months[1:]]
    shop.learn("book", [row for month in months for row in month], model="once.h5")
    assert reports[-1]["rows"] == 71
    assert reports[-1]["classes"] == ["negative", "neutral", "positive"]
    assert chances(shop.predict()) == pytest.approx(
        chances(shop.predict(model="once.h5")), abs=1e-4
    )


def test_rows_that_were_learned_or_are_spelled_otherwise_are_not_added(shop):
    rows = invent(40)
    shop.learn("book", rows)
    before = shop.model.read_bytes()
    assert shop.learn("book", rows[::-1], "--add")["known_rows"] == 40
    shop.start("book", [*invent(9, seed=1), ("so1", "postive")], "--add").refuses(":11:", "postive")
    shop.start("book", invent(9, classes={"no": "bad", "yes": "good"}), "--add").refuses(
        "label-map"
    )
    shop.start("book", invent(9, seed=1)).refuses("--add", "--relearn")
    shop.start("toy", invent(9, seed=1), "--add").refuses("toy", "book")
    assert shop.model.read_bytes() == before
    assert shop.beside_model() == ["m.h5"]
    stars = invent(10, classes={"1": "bad", "5": "good"}, seed=3)
    assert shop.learn("book", stars, "--add", "--stars=merge")["classes"] == list(SENTIMENT)


@pytest.mark.parametrize("names", [["-1", "1"], ["1", "2", "4", "5"], ["1", "junk"]])
def test_another_way_to_write_the_classes_is_not_taken_for_new_ones(shop, names):
    shop.learn("book", invent(40, classes={"0": "bad", "1": "good"}))
    rows = invent(40, classes=dict.fromkeys(names, "so"), seed=1)
    shop.start("book", rows, "--add").refuses("none of the task's classes", "--label-map")


def test_repeated_rows_count_once(shop):
    shop.learn("book", invent(40))
    shop.learn("book", invent(40) * 2, model="twice.h5")
    assert stored(shop.model) == stored(shop.folder / "twice.h5")


def test_a_private_client_draws_on_others_and_leaves_no_mark_on_them(shop):
    shop.stock("book")
    assert shop.learn("secret", invent(120, "toy"), "--private")["drew_on"]
    shop.learn("secret", invent(20, "toy", seed=1), "--add")
    shop.stock("wine")
    shop.stock("book", "wine", model="without.h5")
    for model in ["m.h5", "without.h5"]:
        shop.lab.run("refresh", model)
    for flags in [["--task", "book"], ["--task", "wine"], ["--general"]]:
        assert shop.predict(*flags) == shop.predict(*flags, model="without.h5")


def test_balanced_classes_find_the_rare_one(shop):
    draw = random.Random(0)

    def blurred(count, seed):
        rows = invent(count, seed=seed)
        return [(" ".join(draw.sample(text.split(), 3)), label) for text, label in rows]

    skewed = [row for i, row in enumerate(blurred(1200, 0)) if i % 2 or i % 24 == 0]
    shop.learn("plain", skewed)
    shop.learn("even", skewed, "--balanced")
    unseen = blurred(400, 1)
    plain, even = (shop.score(unseen, "--task", task) for task in ["plain", "even"])
    assert even["classes"][0]["recall"] > plain["classes"][0]["recall"] + 0.1
    assert even["accuracy"] > plain["accuracy"]


def test_five_stars_are_scored_by_their_distance(shop):
    stars = dict(zip("12345", ["bad", "spam", "so", "tool", "good"], strict=True))
    assert shop.learn("book", invent(200, classes=stars), "--stars", "keep")["classes"] == list(
        stars
    )
    off_by_two = [(text, "3") for text, label in invent(50, classes=stars, seed=1) if label == "5"]
    assert shop.score(off_by_two)["mean_error_in_stars"] == pytest.approx(2, abs=0.2)


def test_a_model_holds_only_a_hash_and_a_class_of_each_row_and_refuses_another_encoder(shop):
    shop.learn("book", invent(37))
    with h5py.File(shop.model) as file:
        shapes = {}
        file.visititems(lambda name, item: shapes.update({name: getattr(item, "shape", ())}))
    assert [shape for shape in shapes.values() if 37 in shape] == [(37, 2)]
    assert shop.beside_model() == ["m.h5"]
    assert not (shop.folder / "cache").exists()

    answers = shop.predict()
    (shop.folder / "encoder").rename(shop.folder / "moved")
    assert shop.predict("--encoder", "moved") == answers
    vocabulary = shop.folder / "moved/vocab.txt"
    vocabulary.write_text("\n".join(sorted(vocabulary.read_text().split())))
    shop.lab.start("predict", "m.h5", "--encoder", "moved").refuses("encoder")
    tiny_encoder(shop.folder / "encoder", seed=1)
    shop.lab.start("predict", "m.h5").refuses("encoder")
    shop.start("toy", invent(9)).refuses("encoder")


@pytest.mark.parametrize("ranks", [2, 3])
def test_any_number_of_ranks_gives_the_same_bits(shop, ranks):
    shop.learn("book", invent(3000), ranks=ranks)
    shop.learn("book", invent(3000), model="one.h5")
    assert stored(shop.model) == stored(shop.folder / "one.h5")


def test_killed_encoding_resumes_on_other_ranks(shop):
    rows, flags = invent(4000), ["--threads", "1", *EVERY_STEP]
    fault = {"fault": "rename:2:kill", "env": {"KAN_FAULT_PATH": "unfinished/"}}
    assert shop.start("book", rows, *flags, **fault).wait() == -signal.SIGKILL
    assert "resuming with" in shop.start("book", rows, *flags, ranks=2).ends_with(0).stderr
    shop.learn("book", rows, model="unbroken.h5")
    assert stored(shop.model) == stored(shop.folder / "unbroken.h5")
    assert shop.beside_model() == ["m.h5"]


@pytest.mark.parametrize(
    ("fault", "file"),
    [
        ("write:1:ENOSPC", "/m.h5.????????.kan-tmp"),
        ("fsync:1:kill", "/m.h5.????????.kan-tmp"),
        ("write:1:ENOSPC", ".unfinished/"),
        ("rename:1:kill", "m.previous.h5"),
    ],
)
def test_a_kill_or_a_full_disk_loses_nothing(shop, fault, file):
    shop.stock("book", "toy")
    shop.stock("book", "toy", "wine", model="unbroken.h5")
    before, older = shop.model.read_bytes(), (shop.folder / "m.previous.h5").read_bytes()
    job = shop.start("wine", invent(120, "wine"), fault=fault, env={"KAN_FAULT_PATH": file})
    assert job.wait() != 0
    if "previous" not in file:
        assert shop.model.read_bytes() == before
        assert (shop.folder / "m.previous.h5").read_bytes() == older
    shop.stock("wine")
    assert stored(shop.model) == stored(shop.folder / "unbroken.h5")
    assert (shop.folder / "m.previous.h5").read_bytes() == before
    assert shop.beside_model() == ["m.h5", "m.previous.h5"]


def test_a_second_writer_is_refused(shop):
    shop.stock("book", "toy")
    fault = {"fault": "fsync:1:stop", "env": {"KAN_FAULT_PATH": "unfinished/"}}
    first = shop.start("wine", invent(120, "wine"), **fault)
    wait_for(lambda: process_state(first.process.pid) == "T")
    others = [shop.start("tool", invent(20)), shop.lab.start("forget", "m.h5", "--task", "toy")]
    for job in others:
        job.refuses("another job")
    first.process.send_signal(signal.SIGCONT)
    first.ends_with(0)
    tasks = json.loads(shop.lab.run("inspect", "m.h5", "--json").stdout)["tasks"]
    assert [task["name"] for task in tasks] == ["book", "toy", "wine"]


def test_what_a_method_cannot_do_names_the_one_that_can(shop):
    shop.lab.model("Baby")
    shop.lab.learn("Baby", "--add").refuses("--add", "analytic")
    for command, *flags in [
        ["refresh"],
        ["pin", "--task", "Baby"],
        ["forget", "--task", "Baby"],
        ["predict", "--general"],
        ["predict", "--route"],
        ["predict", "--explain"],
    ]:
        shop.lab.start(command, "m.h5", *flags).refuses("analytic")


def test_with_best_a_client_that_asks_something_else_changes_no_other(shop):
    def learn(task, rows, *flags):
        file = shop.write("rows.csv", rows)
        flags = ["--vectors", "vectors.txt", "--set", "model.hidden=8", *flags]
        return shop.lab.run("learn", "m.h5", "--task", task, "--train", file, *flags)

    def halves(count, seed):
        rows = invent(count, "so", seed=seed)
        return [
            (f"{text} {'so0 ' * 3 if i % 4 < 2 else 'so7 ' * 3}", "ab"[i % 4 // 2])
            for i, (text, _) in enumerate(rows)
        ]

    learn("first", invent(300, "so"))
    before = shop.predict("--task", "first")
    assert "network of its own" in learn("other", halves(300, 1)).stderr
    learn("three", invent(300, "so", THREE))
    learn("three", invent(600, "so", THREE), "--relearn")
    assert shop.predict("--task", "first") == before
    assert shop.score(halves(200, 2), "--task", "other")["accuracy"] > 0.9
    assert "network of its own" not in learn("second", invent(300, "so", seed=3)).stderr
    shop.lab.run("export", "m.h5", "--task", "other", "-o", "other.h5")
    assert shop.predict(model="other.h5") == shop.predict("--task", "other")
