"""The installed wheel. tests/system/test_packages.py runs these with its own Python."""

import json
import logging
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd  # first, so that the system's libstdc++ is loaded before the wheel's own
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

sys.path.append(str(Path(__file__).parents[1] / "system"))
import kan_dist
from clients import MOODS, WORDS, invent, stored, tiny_encoder
from kan_dist.sklearn import Classifier
from opinions import opinions, write_guestbook, write_opinions
from random_encoder import write_encoder

PROGRAM = Path(sys.executable).with_name("kan_dist")
TEXTS = ["good1 good2 book3", "bad1 toy2 bad3", "so1", "so2 é😀"]


def table(count, domain="book", **options):
    return pd.DataFrame(invent(count, domain, **options), columns=["text", "label"])


def learn(task, rows, model="m.h5", **options):
    return kan_dist.learn(model, task, rows.text, rows.label, encoder="encoder", **options)


def command(*arguments, text=""):
    return subprocess.check_output([PROGRAM, *arguments], input=text, text=True)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_encoder(tmp_path / "encoder")


@pytest.fixture
def model():
    for task in ["book", "toy"]:
        learn(task, table(120, task))
    return kan_dist.Model("m.h5")


def test_it_learns_and_answers_as_the_command_does(model):
    for task in model.tasks:
        table(120, task).to_csv("rows.csv")
        command("learn", "cli.h5", "--task", task, "--train", "rows.csv", "--encoder", "encoder")
    assert stored("m.h5") == stored("cli.h5")
    for options, flags in [({"task": "toy"}, ["--task", "toy"]), ({"route": True}, ["--route"])]:
        flags += ["--probabilities", "--explain"]
        printed = command("predict", "m.h5", *flags, text="".join(f"{it}\n" for it in TEXTS))
        answers = enumerate(model.answer(TEXTS, explain=True, **options), start=1)
        assert [{"id": i, **it} for i, it in answers] == list(map(json.loads, printed.splitlines()))
    assert model.predict(TEXTS[:2], general=True) == ["positive", "negative"]


def test_classes_restricts_the_choice():
    learn("moods", table(90, classes=MOODS))
    model, texts, sides = kan_dist.Model("m.h5"), ["so1 so2 so3 good1"], ["positive", "negative"]
    assert (model.predict(texts), model.predict(texts, classes=sides)) == (
        ["neutral"],
        ["positive"],
    )
    three = model.predict_proba(texts)[:, [0, 2]]
    assert model.predict_proba(texts, classes=sides) == pytest.approx(three / three.sum())
    rows = table(30, classes=MOODS, seed=1)
    assert model.evaluate(rows.text, rows.label, classes=sides)["examples"] == 20
    with pytest.raises(ValueError, match="classes="):
        model.predict(texts, classes=["positive"])


def test_tags_are_lists_and_single_reviews_can_be_erased():
    rows = table(90, classes={"toy": "toy", "wine": "wine", "": "so"})
    tags = [[label] if label else [] for label in rows.label]
    kan_dist.learn("m.h5", "tags", rows.text, tags, tags=True, encoder="encoder")
    model = kan_dist.Model("m.h5")
    assert model.classes() == ["toy", "wine"]
    assert model.answer(["toy1 toy2 wine1 wine2"])[0]["tags"] == ["toy", "wine"]
    assert model.evaluate(rows.text, tags)["micro_f1"] > 0.9
    assert kan_dist.forget_rows("m.h5", "tags", rows.text[:5])["erased_rows"] == 5


def test_lists_arrays_and_columns_are_alike(model):
    expected = model.predict_proba(TEXTS, task="toy")
    assert expected.sum(axis=1) == pytest.approx(1)
    assert model.predict(TEXTS, "toy") == [model.classes("toy")[i] for i in expected.argmax(1)]
    shuffled = pd.Series(TEXTS, index=[9, 3, 1, 0])
    for texts in [
        np.array(TEXTS),
        shuffled,
        shuffled.astype("category"),
        shuffled.to_frame(),
        iter(TEXTS),
    ]:
        np.testing.assert_array_equal(model.predict_proba(texts, task="toy"), expected)
    assert model.predict_proba([], task="toy").shape == (0, 2)
    assert model.predict(["good1 \ud83d\0"], "toy") == ["positive"]


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ([0, 1], ["0", "1"]),
        ([-1.0, 1.0], ["-1", "1"]),
        ([False, True], ["False", "True"]),
    ],
)
def test_labels_may_be_numbers(names, classes):
    rows = table(40, classes=dict(zip(names, ["bad", "good"], strict=True)))
    assert learn("book", rows)["classes"] == classes


def test_only_a_name_or_an_argument_makes_stars():
    rows = table(40, classes={1.0: "bad", 5.0: "good"})
    with pytest.raises(ValueError, match="stars"):
        learn("book", rows)
    assert learn("book", rows, stars="keep")["classes"] == ["1", "5"]
    named = kan_dist.learn("m.h5", "toy", rows.text, rows.label.rename("rating"), encoder="encoder")
    assert named["classes"] == ["negative", "positive"]


@pytest.mark.usefixtures("model")
def test_a_class_is_added_only_when_asked_for():
    rows = table(10, classes={"neutral": "so"}, seed=1)
    with pytest.raises(ValueError, match="new_classes"):
        learn("book", rows, add=True)
    assert "neutral" in learn("book", rows, add=True, new_classes=["neutral"])["classes"]


def test_what_is_no_text_gets_no_label_and_a_reason(model, caplog):
    texts = ["good1 good2", "", "<br />", "N/A", "."]
    assert model.predict(texts, "toy") == ["positive", None, None, None, None]
    assert "texts[1], and 3 more, got no label" in caplog.text
    assert np.isnan(model.predict_proba(texts, "toy")[:, 0]).tolist() == [False] + [True] * 4
    assert all(answer["warning"] for answer in model.answer(texts[1:], "toy"))


def test_mistakes_raise_the_usual_exceptions(model):
    rows = table(20)
    Path("damaged.h5").write_text("no")
    for work, kind, message in [
        (lambda: kan_dist.Model("missing.h5"), FileNotFoundError, "missing.h5"),
        (lambda: kan_dist.Model("damaged.h5"), ValueError, "no model"),
        (lambda: kan_dist.Model("m.h5", settings={"run.thread": 1}), ValueError, "run.threads"),
        (lambda: model.predict(TEXTS, "toys"), KeyError, "did you mean 'toy'"),
        (lambda: model.predict(TEXTS), ValueError, "task="),
        (lambda: model.predict("good1", "toy"), TypeError, "list"),
        (lambda: model.predict(rows, "toy"), ValueError, "one column"),
        (lambda: model.predict(["so1", np.nan], "toy"), TypeError, r"texts\[1\]"),
        (lambda: learn("wine", rows.assign(label=[1, None] * 10)), ValueError, r"labels\[1\]"),
        (lambda: kan_dist.learn("m.h5", "wine", TEXTS, [1]), ValueError, "4 texts and 1"),
        (lambda: learn("wine", rows[:0]), ValueError, "no labelled"),
        (lambda: learn("toy", rows), ValueError, "add="),
        (lambda: kan_dist.forget("m.h5", "wine"), ValueError, "wine"),
    ]:
        with pytest.raises(kind, match=message):
            work()
    assert kan_dist.Model("m.h5").tasks == ["book", "toy"]


@pytest.mark.usefixtures("model")
def test_clients_grow_and_leave(caplog):
    caplog.set_level(logging.INFO, "kan_dist")
    assert learn("book", table(10, seed=1), add=True)["rows"] == 130
    assert "encoding with" in caplog.text
    kan_dist.pin("m.h5", "toy")
    assert [task["changed"] for task in kan_dist.refresh("m.h5", "toy")["tasks"]] == [False]
    kan_dist.forget("m.h5", "book")
    assert kan_dist.Model("m.h5").tasks == ["toy"]
    assert not Path("m.previous.h5").exists()


def test_threads_forks_and_pickles_answer_alike(model):
    texts = list(table(200).text)
    expected = model.predict(texts, "toy")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, [texts] * 8, ["toy"] * 8)) == [expected] * 8
    assert pickle.loads(pickle.dumps(model)).predict(texts, "toy") == expected
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(model.predict(texts, "toy") != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
    plain_fork = (
        "import kan_dist, os; it = kan_dist.Model('m.h5', threads=3); os.fork() and os.wait()"
    )
    subprocess.run([sys.executable, "-c", plain_fork], check=True, timeout=60)
    assert np.float32(1e-40) * 2 > 0  # the kernels' rounding has not stayed with this thread


@pytest.mark.parametrize("doing", ["learn", "predict"])
def test_it_frees_the_gil_and_honours_ctrl_c(doing):
    """Either would take minutes, and the timer's thread can run only if the GIL is free."""
    write_encoder(Path("encoder"), WORDS, width=256, layers=4, heads=4)
    learn("book", table(8))
    before = Path("m.h5").read_bytes()
    rows = table(60_000, "toy")
    rows["text"] *= 8
    model = kan_dist.Model("m.h5")
    work = {"learn": lambda: learn("toy", rows), "predict": lambda: model.predict(rows.text)}
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work[doing]()
    assert Path("m.h5").read_bytes() == before
    assert learn("wine", table(8, "wine"))["saved"]


def test_the_classifier_works_in_a_pipeline_and_in_cross_validation():
    rows = table(240, classes={1: "bad", 10: "spam", 4: "good"})
    pipeline = make_pipeline(
        FunctionTransformer(lambda frame: frame[["text"]]), Classifier(encoder="encoder")
    )
    assert cross_val_score(pipeline, rows, rows.label, cv=3, n_jobs=2).min() > 0.9
    with pytest.raises(NotFittedError):
        Classifier().predict(TEXTS)
    fitted = pipeline.fit(rows, rows.label)[-1]
    assert list(fitted.classes_) == [1, 4, 10]
    texts = ["spam1 spam2 spam3 book1", "good1 good2 good3 book2"]
    assert list(fitted.predict(texts)) == [10, 4]
    assert list(pickle.loads(pickle.dumps(fitted)).predict(texts)) == [10, 4]
    with pytest.raises(ValueError, match=r"X\[1\] has no text"):
        fitted.predict(["good1", "N/A"])


def test_the_classifier_outlives_its_forked_workers():
    rows = table(40)
    Path("fitted").write_bytes(
        pickle.dumps(Classifier(encoder="encoder").fit(rows.text, rows.label))
    )
    server = """
import os, pickle, sys
fitted = pickle.load(open("fitted", "rb"))
fitted.predict(["good1"])
for _ in range(2):
    if os.fork() == 0:
        fitted.predict(["good1"])
        sys.exit()
    assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", server], check=True, timeout=60)


def test_the_wheel_has_types_the_ready_model_and_no_training_stack():
    home = Path(kan_dist.__file__).parent
    assert {"py.typed", "_native.pyi"} <= {path.name for path in home.iterdir()}
    assert not [path for path in home.rglob("*") if "torch" in path.name or "libmpi" in path.name]
    assert json.loads(command("inspect", "starter", "--json"))["tasks"][0]["name"] == "starter"
    with pytest.raises(ValueError, match="encoder"):
        kan_dist.Model("starter", encoder="encoder")
    job = subprocess.run([PROGRAM, "train"], capture_output=True, text=True, check=False)
    assert "full package" in job.stderr


def test_aspects_are_learned_judged_and_found():
    texts, aspects, labels = zip(*opinions(150), strict=True)
    kan_dist.learn("m.h5", "parts", texts, labels, about=aspects, encoder="encoder")
    for seed in range(3):
        write_opinions(Path(f"products/p{seed}.csv"), 80, seed)
    command("aspects", "learn", "heads.h5", "--data", "products", "--encoder", "encoder")
    model = kan_dist.Model("m.h5", settings={"data.aspect_heads": "heads.h5"})
    assert model.predict(texts[:20], about=aspects[:20]) == list(labels[:20])
    found = [(one["text"], one["label"]) for one in model.aspects(texts[:1])[0]]
    assert found == list(zip(aspects[:2], labels[:2], strict=True))
    with pytest.raises(ValueError, match="2 texts and 1 aspects"):
        model.predict(texts[:2], about=["tool1"])


def test_it_evaluates_exports_and_merges_as_the_commands_do(model):
    rows = table(40, "toy", seed=7)
    rows.to_csv("test.csv")
    for options, flag in [({"task": "toy"}, "--task=toy"), ({"general": True}, "--general")]:
        printed = json.loads(command("eval", "m.h5", "test.csv", "--json", flag))
        assert model.evaluate(rows.text, rows.label, **options) == printed
    with pytest.raises(ValueError, match="splendid"):
        model.evaluate(["good1"], ["splendid"], "toy")

    kan_dist.export("m.h5", "handed/toy.h5", task="toy")
    assert kan_dist.Model("handed/toy.h5").answer(TEXTS) == model.answer(TEXTS, "toy")
    with pytest.raises(ValueError, match="no earlier export"):
        kan_dist.export("handed/toy.h5", "m.h5")

    kan_dist.merge("m.h5", "base.h5", name="all")
    command("merge", "m.h5", "--name", "all", "-o", "cli.h5")
    assert stored("base.h5") == stored("cli.h5")


def test_insights_of_a_file_and_of_its_columns_are_the_commands(model):
    for seed in range(3):
        write_opinions(Path(f"products/p{seed}.csv"), 80, seed)
    command("aspects", "learn", "heads.h5", "--data", "products", "--encoder", "encoder")
    write_guestbook(Path("guests.csv"))
    flags = ["--model=m.h5", "--aspect-heads=heads.h5", "--by=Branch", "--json"]
    printed = json.loads(command("insights", "guests.csv", *flags))
    options = {"model": "m.h5", "settings": {"data.aspect_heads": "heads.h5"}}
    warnings = [warning.replace("--task", "task=") for warning in printed["warnings"]]
    in_python = printed | {"warnings": warnings}
    assert kan_dist.insights("guests.csv", by="Branch", **options) == in_python

    def figures(findings):
        """Quotes name a line of a file, and an index of a column."""
        return [it | {"praise": None, "complaints": None} for it in findings["aspects"]]

    rows = pd.read_csv("guests.csv")
    texts, dates = rows.Review, pd.to_datetime(rows.Date)
    found = kan_dist.insights(texts, by=rows.Branch, dates=dates, output="page.html", **options)
    assert figures(found) == figures(printed)
    assert any(aspect.get("trend") for aspect in found["aspects"])
    assert "North" in Path("page.html").read_text()
    rated = kan_dist.insights(texts, dates=dates, since=dates.max(), stars=[4] * 240, **options)
    assert (rated["reviews"], rated["overall"]["stars"]) == (1, 4)
    with pytest.raises(ValueError, match="by has 1 values"):
        kan_dist.insights(texts, by=["North"], **options)
    with pytest.raises(TypeError, match="name of one of its columns"):
        kan_dist.insights("guests.csv", by=rows.Branch, **options)
