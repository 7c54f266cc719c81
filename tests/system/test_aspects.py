"""An aspect's sentiment as a task, and finding aspects with the encoder."""

import gzip
import json
import random
import re

import h5py
from clients import MOODS, invent
from harness import ROOT, json_lines, read_json
from opinions import ASPECTS, clause, equip, opinions, write_opinions, write_table

ABOUT = ["--aspect-column", "aspect"]


def learn_aspects(shop, task="parts", seed=0, *flags, **options):
    file = write_opinions(shop.folder / f"{task}{seed}.csv", 150, seed)
    flags = ["--task", task, "--train", file, "--encoder", "encoder", *flags]
    return shop.lab.start("learn", "m.h5", *flags, **options)


def test_one_sentence_gets_a_label_for_each_of_its_aspects(shop):
    shop.stock("book")
    before = shop.predict("--task", "book"), shop.predict("--general")
    learn_aspects(shop, "parts", 0, *ABOUT, ranks=2).ends_with(0)
    assert (shop.predict("--task", "book"), shop.predict("--general")) == before
    with h5py.File(shop.model) as file:
        assert int(file.attrs["format"]) == 5

    test = write_opinions(shop.folder / "test.csv", 50, seed=9)
    shop.lab.run("export", "m.h5", "--task", "parts", "-o", "parts.h5")
    for model in ["m.h5", "parts.h5"]:
        job = shop.lab.run("eval", model, "--task", "parts", test, "--json", *ABOUT)
        assert json.loads(job.stdout)["accuracy"] > 0.95
    first, second, *_ = shop.predict("--task", "parts", test, *ABOUT)
    assert first["label"] != second["label"]
    assert shop.predict("--task", "parts", test)[:2] == [first, second]
    whole = shop.lab.run("predict", "m.h5", "--task", "parts", text="good1 tool2\n")
    assert "--aspect-column" in whole.stderr

    learn_aspects(shop, "parts", 1, "--add").refuses("learned from aspects", "--aspect-column")
    learn_aspects(shop, "parts", 1, "--add", *ABOUT).ends_with(0)
    shop.lab.run("forget", "m.h5", "--task", "parts")
    assert shop.predict("--task", "book") == before[0]


def test_a_blank_aspect_is_never_taken_in_silence(shop):
    learn_aspects(shop, "parts", 0, *ABOUT).ends_with(0)
    rows = "text,aspect,label\ngood1 tool1,tool1,positive\nbad1 tool2, ,negative\n"
    (shop.folder / "blank.csv").write_text(rows)
    named, blank = shop.predict("blank.csv", *ABOUT)
    assert "warning" not in named
    assert "whole text" in blank["warning"]
    for command in [["predict", "m.h5", "--csv"], ["eval", "m.h5"]]:
        said = shop.lab.run(*command, "blank.csv", *ABOUT).stderr
        assert any("blank.csv:3" in line and "whole text" in line for line in said.splitlines())


def test_an_experiment_learns_aspects_and_only_analytic_can(shop):
    for seed in range(2):
        write_opinions(shop.folder / f"products/p{seed}.csv", 200, seed)
    flags = ["--data", "products", "--sequences", "1", *ABOUT]
    shop.lab.run(*flags, "--methods", "analytic", "--encoder", "encoder")
    (run,) = read_json(shop.lab.out / "results.json")["runs"]
    assert min(run["accuracy"][-1]) > 0.9
    shop.lab.start(*flags, "--methods", "ncl", "--out", "other").refuses("analytic")


def test_predict_gives_spans_and_labels_and_obeys_the_list(shop):
    heads = equip(shop)
    text = "😀. so1 good2 Tool1 good3 ; but so2 bad1 tool2 bad5. bad1 wine2 bad2"
    (answer, empty) = shop.predict("--aspects", *heads, text=f"{text}\n\n")
    found = [(one["aspect"], one["label"]) for one in answer["aspects"]]
    assert found[:2] == [("tool1", "positive"), ("tool2", "negative")]
    assert all(text[one["start"] : one["end"]] == one["text"] for one in answer["aspects"])
    assert empty["aspects"] == []

    (shop.folder / "list.txt").write_bytes(b"\xef\xbb\xbf# ours\r\n- Tool2\r\ndrink: wine2\r\n")
    (answer,) = shop.predict("--aspects", *heads, "--aspect-list", "list.txt", text=text)
    assert [one["aspect"] for one in answer["aspects"]] == ["tool1", "drink"]
    (shop.folder / "list.txt").write_text("tool1\n-tool1\n")
    shop.lab.start("predict", "m.h5", "--aspect-list", "list.txt").refuses("list.txt:2")
    shop.lab.start("predict", "m.h5", "--aspects").refuses("aspects learn", "--aspect-heads")


def test_heads_learn_neutral_aspects_and_no_number_of_threads_changes_them(shop):
    draw = random.Random(0)
    plain = [(clause(draw, aspect, "wine"), aspect, "neutral") for aspect in ASPECTS * 15]
    write_table(shop.folder / "products/plain.csv", ("text", "aspect", "label"), plain)
    heads = equip(shop)
    flags = ["--data", "products", "--encoder", "encoder", "--threads", "1"]
    shop.lab.run("aspects", "learn", "again.h5", *flags)
    assert (shop.folder / "again.h5").read_bytes() == (shop.folder / "heads.h5").read_bytes()

    def judged(*more):
        (answer,) = shop.predict("--aspects", *heads, *more, text="so1 wine2 tool1 wine3")
        return [one["label"] for one in answer["aspects"]]

    assert judged() == ["neutral"]
    assert judged("--classes", "negative,positive") in (["negative"], ["positive"])
    shop.learn("moods", invent(30, classes=MOODS))
    test = write_table(
        shop.folder / "test.csv", ("text", "aspect", "label"), opinions(20, 9) + plain
    )
    job = shop.lab.run("eval", "m.h5", test, "--task", "moods", "--json", *heads, *ABOUT)
    assert json.loads(job.stdout)["accuracy"] > 0.95


def test_the_stored_heads_and_task_of_aspects_still_answer(lab):
    folder = ROOT / "tests/fixtures/v4"
    heads = gzip.decompress((folder / "aspect-heads.h5.gz").read_bytes())
    (lab.folder / "heads.h5").write_bytes(heads)
    flags = ["--encoder", folder.parent / "v3/encoder", "--aspect-heads", "heads.h5"]
    text = "so1 good2 tool1 good3 ; but so2 bad1 tool2 bad5\n"
    job = lab.run("predict", folder / "aspects.h5", "--aspects", *flags, text=text)
    found = [(one["text"], one["label"]) for one in json.loads(job.stdout)["aspects"]]
    assert found == [("tool1", "positive"), ("tool2", "negative")]


def test_the_ready_model_carries_over_to_restaurants_and_hotels(lab):
    lines = (ROOT / "tests/fixtures/aspects/hospitality.txt").read_text().splitlines()[1:]
    text = "".join(re.sub(r"[+-]\]|\[", "", line) + "\n" for line in lines)
    answers = json_lines(lab.run("predict", "starter", "--aspects", text=text).stdout)
    wanted = given = found = right = 0
    for line, answer in zip(lines, answers, strict=True):
        truth = dict(re.findall(r"\[(.*?)([+-])\]", line))
        signs = {"negative": "-", "neutral": "", "positive": "+"}
        labels = {one["text"]: signs[one["label"]] for one in answer["aspects"]}
        wanted, given = wanted + len(truth), given + len(labels)
        found += len(truth.keys() & labels.keys())
        right += len(truth.items() & labels.items())
    assert min(found / wanted, found / given, right / found) > 0.75
