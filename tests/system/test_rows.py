"""learn --add counts each review once, and says what it has measured."""

import json
import shutil

import h5py
import numpy as np
import pytest
from clients import SENTIMENT, invent, stored
from harness import ROOT

KILLED_MIDWAY = {"fault": "fsync:2:kill", "env": {"KAN_FAULT_PATH": "unfinished/new-"}}
OTHER = {"negative": "positive", "positive": "negative"}


def assert_same_task(shop, other="clean.h5"):
    with h5py.File(shop.model) as found, h5py.File(shop.folder / other) as clean:
        own, expected = found["sums/tasks/0"], clean["sums/tasks/0"]
        for name in ["counts", "rows"]:
            assert np.array_equal(own[name], expected[name])
        for name in ["class_sums", "scatter"]:
            np.testing.assert_allclose(own[name], expected[name], atol=1e-5)
    for one, other_one in zip(shop.predict(), shop.predict(model=other), strict=True):
        assert one["probabilities"] == pytest.approx(other_one["probabilities"], abs=1e-3)


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_cumulative_export_with_corrections_equals_learning_the_clean_rows(shop, ranks):
    clean = invent(200)
    mistaken = [(text, OTHER[label]) for text, label in clean[:7]]
    shop.learn("book", mistaken + clean[7:150])
    report = shop.learn("book", clean[::-1], "--add", ranks=ranks)
    counts = [report[key] for key in ["rows", "new_rows", "corrected_rows", "known_rows"]]
    assert counts == [200, 50, 7, 143]
    shop.learn("book", clean, model="clean.h5")
    assert_same_task(shop)


def test_the_same_rows_again_change_neither_the_model_nor_the_version_before(shop):
    shop.learn("book", invent(40))
    shop.learn("book", invent(60), "--add")
    files = {name: (shop.folder / name).read_bytes() for name in shop.beside_model()}
    again = [(f"  {text.upper()} ", label) for text, label in invent(50)]
    report = shop.learn("book", again, "--add")
    assert (report["known_rows"], report["expected_accuracy"]) == (50, None)
    assert {name: (shop.folder / name).read_bytes() for name in shop.beside_model()} == files


def test_a_review_that_returns_with_three_stars_is_taken_out(shop):
    rows = [(text, 5 if label == "positive" else 1) for text, label in invent(60)]
    shop.learn("book", rows, "--stars", "merge")
    assert shop.learn("book", [(text, 3) for text, _ in rows[:4]], "--add")["corrected_rows"] == 4
    shop.learn("book", rows[4:], "--stars", "merge", model="clean.h5")
    assert_same_task(shop)


def test_a_class_whose_rows_are_all_corrected_is_gone(shop):
    clean = invent(60)
    slips = [(text, "postive") for text, _ in clean[1:4:2]]
    shop.learn("book", [clean[0], clean[2], *slips, *clean[4:]], "--new-classes", "postive")
    assert shop.learn("book", clean, "--add")["classes"] == list(SENTIMENT)
    shop.learn("book", clean, model="clean.h5")
    assert_same_task(shop)
    assert shop.predict("--general")


def test_the_hashes_do_not_show_which_reviews_two_tasks_share(shop):
    for task in ["one", "two"]:
        shop.learn(task, invent(20))
    with h5py.File(shop.model) as file:
        one, two = (set(file[f"sums/tasks/{task}/rows"][:, 0]) for task in "01")
    assert len(one) == len(two) == 20
    assert not one & two


def test_a_task_from_before_the_hashes_gains_them_with_its_next_rows(shop):
    fixture = ROOT / "tests/fixtures/v3"
    shutil.copy(fixture / "analytic.h5", shop.model)
    shutil.copytree(fixture / "encoder", shop.folder / "encoder", dirs_exist_ok=True)
    task = json.loads(shop.lab.run("inspect", "m.h5", "--json").stdout)["tasks"][0]
    assert task["expected_accuracy"] is None
    classes = dict(zip(task["classes"], ["bad", "good", "so"], strict=False))
    first = shop.learn(task["name"], invent(12, classes=classes), "--add")
    assert first["rows"] == task["rows"] + first["new_rows"]
    assert first["expected_accuracy"] is None
    second = shop.learn(task["name"], invent(18, classes=classes), "--add")
    assert second["known_rows"] == first["new_rows"] > 0


def test_the_figure_of_an_addition_is_the_score_on_the_new_rows_before_it(shop):
    rows = invent(60)
    rows[50:] = [(text, OTHER[label]) for text, label in rows[50:]]
    shop.learn("book", rows[:30])
    before = shop.score(rows[30:])["accuracy"]
    report = shop.learn("book", rows, "--add")
    assert (report["expected_accuracy"], report["measured_on"]) == (pytest.approx(before), 30)
    assert before < 0.8


def test_the_figure_of_a_new_task_is_low_for_labels_that_mean_nothing(shop):
    rows = [(text, f"c{number % 12}") for number, (text, _) in enumerate(invent(72))]
    report = shop.learn("noise", rows)
    assert report["measured_on"] == 72
    assert report["expected_accuracy"] < 0.25
    assert "expect" not in shop.lab.run("refresh", "m.h5").stdout


def test_a_resumed_job_measures_and_stores_what_an_unbroken_one_does(shop):
    rows = invent(1500)
    flags = ["--threads", "1", "--set", "run.checkpoint_seconds=0"]
    unbroken = shop.learn("book", rows, *flags, model="clean.h5")
    assert shop.start("book", rows, *flags, **KILLED_MIDWAY).wait() < 0
    job = shop.start("book", rows, *flags).ends_with(0)
    assert "resuming with" in job.stderr
    assert json.loads(job.stdout) == unbroken
    assert stored(shop.model) == stored(shop.folder / "clean.h5")


def test_two_precisions_never_meet_in_one_sum(shop):
    rows = invent(1500)
    flags = ["--threads", "1", "--set", "run.checkpoint_seconds=0"]
    fp32 = ["--set", "run.precision=fp32"]
    assert shop.start("book", rows, *flags, **KILLED_MIDWAY).wait() < 0
    shop.learn("book", rows, *flags, *fp32)
    shop.learn("book", rows, *fp32, model="clean.h5")
    assert stored(shop.model) == stored(shop.folder / "clean.h5")

    more = invent(20, seed=1)
    shop.start("book", more, "--add", "--set", "run.precision=int8").refuses("encoded in fp32")
    assert "(fp32" in shop.start("book", more, "--add").ends_with(0).stderr


def test_an_experiment_does_not_resume_in_another_precision(shop):
    flags = ["--methods", "analytic", "--encoder", "encoder", "--sequences"]
    shop.lab.run(*flags, "1")
    shop.lab.start(*flags, "2", "--set", "run.precision=fp32").refuses("run.precision was int8")


def test_rows_that_were_learned_earlier_are_not_scored(shop):
    old = invent(40)
    shop.learn("book", old)
    wrong = [(text, OTHER[label]) for text, label in invent(10, seed=2)]
    test = shop.write("test.csv", old + wrong)
    report = shop.learn("book", invent(10, seed=1), "--add", "--test", test)
    assert report["test_accuracy"] == pytest.approx(shop.score(wrong)["accuracy"])


def test_a_row_from_our_own_csv_is_the_row_of_the_export(shop):
    shop.learn("book", [*invent(20), ("'-good1 good2", "positive")])
    assert shop.learn("book", [("-good1 good2", "positive")], "--add")["known_rows"] == 1
