"""Stored files: every released version still opens, and h5py reads them as the manual says."""

import gzip
import json
import shutil

import h5py
import numpy as np
import pytest
from harness import ROOT, numbers, read_json, tensors

FIXTURES = ROOT / "tests/fixtures/v1"


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("vectors.h5", "vectors"),
        ("stopped/kan/0/checkpoint.h5", "checkpoint"),
        ("finished/kan/0/model.h5", "model"),
    ],
)
def test_h5py_opens_each_kind(file, kind):
    with h5py.File(FIXTURES / file) as stored:
        assert (stored.attrs["kind"].decode(), int(stored.attrs["format"])) == (kind, 1)


def read_vectors(path):
    with h5py.File(path) as file:
        letters, starts = file["letters"][()].tobytes(), file["starts"][()]
        return {
            letters[starts[i] : starts[i + 1]].decode(): row
            for i, row in enumerate(file["vectors"])
        }


def test_old_and_new_vector_files_hold_the_text_files_values(lab):
    lab.run("embed", FIXTURES / "vectors.txt", "-o", "new.h5")
    rows = [line.split() for line in (FIXTURES / "vectors.txt").read_text().splitlines()]
    for path in [FIXTURES / "vectors.h5", lab.folder / "new.h5"]:
        np.testing.assert_equal(
            read_vectors(path), {row[0]: np.array(row[1:], "f4") for row in rows}
        )


def predict(model, vectors, task, text):
    """A GRU in NumPy, from the documented names alone."""
    w, u, b, d = (
        model[f"tensors/kb/{name}_l0"][()]
        for name in ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
    )
    state = np.zeros(u.shape[1])
    for word in text.split():
        given, kept = np.split(w @ vectors[word] + b, 3), np.split(u @ state + d, 3)
        reset, update = (1 / (1 + np.exp(-given[i] - kept[i])) for i in range(2))
        state = (1 - update) * np.tanh(given[2] + reset * kept[2]) + update * state
    own = model[f"tensors/tasks/{task}"]
    return np.argmax(own["head/weight"][()] @ (state * own["mask"][()]) + own["head/bias"][()])


def accuracies_from_the_model(out):
    vectors = read_vectors(FIXTURES / "vectors.h5")
    found = []
    with h5py.File(out / "kan/0/model.h5") as model:
        for index, task in enumerate(json.loads(model["about"][()])["tasks"]):
            lines = (FIXTURES / f"data/{task['name']}_test.tsv").read_text().splitlines()
            rows = [line.split("\t") for line in lines]
            found.append(
                np.mean(
                    [
                        task["classes"][predict(model, vectors, index, text)] == label
                        for text, label in rows
                    ]
                )
            )
    return found


def train_on_fixtures(lab, out):
    shutil.copytree(FIXTURES / out, lab.out)
    return lab.run("--config", FIXTURES / "settings.toml", "--out", "out")


def test_a_released_checkpoint_resumes_to_the_released_model(lab):
    assert "resuming with 1 of 2 tasks done" in train_on_fixtures(lab, "stopped").stderr
    found, expected = numbers(lab.out)["kan/0"], numbers(FIXTURES / "finished")["kan/0"]
    assert found[:2] == expected[:2]
    assert [epoch["loss"] for epoch in found[2]] == pytest.approx(
        [epoch["loss"] for epoch in expected[2]], rel=1e-4
    )
    assert accuracies_from_the_model(lab.out) == pytest.approx(found[1][-1])


def test_a_released_output_folder_still_reports(lab):
    (run,) = read_json(FIXTURES / "finished/results.json")["runs"]
    assert accuracies_from_the_model(FIXTURES / "finished") == pytest.approx(run["accuracy"][-1])
    job = train_on_fixtures(lab, "finished")
    assert "task" not in job.stderr
    assert f"{np.mean(run['accuracy'][-1]):.4f}" in job.stdout
    assert "stopped" in lab.run("status", FIXTURES / "stopped").stdout


def test_released_models_predict_export_and_learn(lab):
    shutil.copy(FIXTURES / "finished/kan/0/model.h5", lab.folder / "old.h5")
    shutil.copy(FIXTURES / "vectors.h5", lab.folder)
    shutil.copy(FIXTURES.with_name("v2") / "export.h5", lab.folder)
    (run,) = read_json(FIXTURES / "finished/results.json")["runs"]
    for model in ["old.h5", "export.h5"]:
        scores = lab.run(
            "eval", model, "--task", "A", FIXTURES / "data/A_test.tsv", "--json"
        ).stdout
        assert json.loads(scores)["accuracy"] == pytest.approx(run["accuracy"][-1][1])
        assert ("not calibrated" in lab.run("inspect", model).stdout) == (model == "old.h5")
        data = [f"--{split}={FIXTURES}/data/B_{split}.tsv" for split in ["train", "dev"]]
        lab.run("learn", model, "--task", "C", *data)
        assert len(lab.predict(model, "A")) == 3


def unpack_and_check_answers(lab, fixture, expected):
    packed = (FIXTURES.with_name("v2") / fixture).read_bytes()
    (lab.folder / "old.h5").write_bytes(gzip.decompress(packed))
    vectors = f"--vectors={FIXTURES}/vectors.h5"
    answers = lab.predict("old.h5", "A", vectors, text="very good thing\nthing very bad\n")
    assert [answer["label"] for answer in answers] == ["1", "-1"]
    probabilities = [answer["probability"] for answer in answers]
    assert probabilities == pytest.approx(expected, abs=1e-5)


def test_a_released_best_model_answers_as_it_did_and_learns_to_read_its_ngrams(lab):
    unpack_and_check_answers(lab, "best.h5.gz", [0.779493, 0.830707])

    vectors = f"--vectors={FIXTURES}/vectors.h5"
    data = [f"--{split}={FIXTURES}/data/B_{split}.tsv" for split in ["train", "dev"]]
    lab.run("learn", "old.h5", "--task", "C", vectors, *data)
    settings = json.loads(lab.run("inspect", "old.h5", "--json").stdout)["settings"]
    assert "best.read_ngrams" not in settings
    assert any(tensors(lab.folder / "old.h5")["working/ngram_inputs/weight"])
    assert len(lab.predict("old.h5", "C", vectors)) == 3


def test_a_released_best_model_that_reads_its_ngrams_answers_as_it_did(lab):
    unpack_and_check_answers(lab, "best-notes.h5.gz", [0.844392, 0.816045])


def test_models_of_version_3_answer_and_learn(lab):
    shutil.copytree(FIXTURES.with_name("v3"), lab.folder, dirs_exist_ok=True)
    flags = ["--encoder=encoder", "--set=run.precision=fp32"]
    text = "very good thing\nthing very bad\n"
    rows = f"--train={FIXTURES}/data/B_train.tsv"
    lab.run("learn", "analytic.h5", "--task", "C", rows, *flags)
    for model in ["analytic.h5", "heads.h5"]:
        answers = lab.predict(model, "A", *flags, text=text)
        assert [(answer["label"], answer["probability"]) for answer in answers] == [
            ("1", pytest.approx(0.960897, abs=1e-4)),
            ("-1", pytest.approx(0.717391, abs=1e-4)),
        ]
    tasks = json.loads(lab.run("inspect", "analytic.h5", "--json").stdout)["tasks"]
    assert [task["private"] for task in tasks] == [False, True, False]

    packed = (lab.folder / "best-apart.h5.gz").read_bytes()
    (lab.folder / "best.h5").write_bytes(gzip.decompress(packed))
    answers = lab.predict("best.h5", "A", f"--vectors={FIXTURES}/vectors.h5", text=text)
    assert [it["probability"] for it in answers] == pytest.approx([0.510317, 0.515585], abs=1e-5)


def test_a_model_of_version_5_answers_and_knows_its_rows(lab):
    shutil.copy(FIXTURES.with_name("v5") / "analytic.h5", lab.folder)
    flags = [f"--encoder={FIXTURES.with_name('v3')}/encoder", "--set=run.precision=fp32"]
    answers = lab.predict("analytic.h5", "A", *flags, text="very good thing\nthing very bad\n")
    assert [it["probability"] for it in answers] == pytest.approx([0.960912, 0.719268], abs=1e-4)
    again = ["--task=A", f"--train={FIXTURES}/data/A_train.tsv", "--add", "--json"]
    report = json.loads(lab.run("learn", "analytic.h5", *again, *flags).stdout)
    assert (report["new_rows"], report["known_rows"]) == (0, 6)


def test_a_released_folders_settings_file_still_resumes_it(lab):
    train_on_fixtures(lab, "finished")
    with (lab.out / "settings.toml").open("a") as file:
        file.write('[cbs]\nform = "contrast"\n')
    saved = (lab.out / "settings.toml").read_text().replace("[best]", "[best]\nread_ngrams = false")
    (lab.out / "settings.toml").write_text(saved)
    job = lab.run("--config", "out/settings.toml")
    assert job.stderr.count("ignoring best.read_ngrams, cbs.form") == 1
    lab.start("--set=best.read_ngrams=false").refuses("no longer has the setting best.read_ngrams")


def test_a_checkpoint_of_version_2_resumes_to_the_same_model(lab):
    shutil.copytree(FIXTURES / "stopped", lab.out)
    shutil.copy(FIXTURES.with_name("v5") / "checkpoint.h5", lab.out / "kan/0")
    assert "resuming" in lab.run("--config", FIXTURES / "settings.toml", "--out", "out").stderr
    assert numbers(lab.out)["kan/0"][:2] == numbers(FIXTURES / "finished")["kan/0"][:2]


def test_a_released_run_is_not_resumed_under_a_newer_setting(lab):
    shutil.copytree(FIXTURES / "stopped", lab.out)
    flags = ["--config", FIXTURES / "settings.toml", "--out", "out", "--set", "kan.compensate=true"]
    lab.start(*flags).refuses("kan.compensate was false")


def test_files_of_a_newer_release_are_refused_and_kept(lab):
    shutil.copytree(FIXTURES / "stopped", lab.out)
    with h5py.File(lab.out / "kan/0/checkpoint.h5", "r+") as file:
        file.attrs["format"] = np.bytes_("3")
    lab.start("--config", FIXTURES / "settings.toml", "--out", "out").refuses("format 3", "upgrade")
    assert (lab.out / "kan/0/checkpoint.h5").exists()
