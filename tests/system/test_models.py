"""learn, predict, eval, export and inspect."""

import csv
import io
import json
import os
import select
import shlex
import shutil
import signal
import struct
import subprocess

import h5py
import pytest
from harness import (
    BEST_RECIPE,
    EVERY_STEP,
    KAN_DIST,
    ROOT,
    epochs,
    json_lines,
    read_json,
    tensors,
    wait_for,
)

TASKS = ["Baby", "Books", "Toys"]
CONTINUAL = ["best", "kan", "ncl", "one", "ewc", "hat", "owm", "srk", "lsc", "kan-random"]


def test_adding_tasks_one_by_one_equals_one_train_run(lab):
    runs, models = {}, {}
    # On its own, best starts from its own recipe.
    for out, methods in [("best", CONTINUAL[:1]), ("out", [*CONTINUAL[1:], "joint"])]:
        order = ["--sequences", "1", "--order", "Baby,Books"]
        lab.run("--methods", ",".join(methods), *order, "--out", out)
        for run in read_json(lab.folder / out / "results.json")["runs"]:
            runs[run["method"]] = run
            models[run["method"]] = lab.folder / out / run["method"] / "0/model.h5"
    for method in CONTINUAL:
        for task in TASKS[:2]:
            lab.learn(task, "--method", method, model=f"{method}.h5").ends_with(0)
        assert tensors(lab.folder / f"{method}.h5") == tensors(models[method]), method
    assert lab.predict("kan.h5", "Baby") == lab.predict("out/kan/0/model.h5", "Baby")

    # What is exported answers as the run did, even the ceiling that learn refuses.
    for method, run in runs.items():
        lab.run("export", models[method], "--task", "Books", "-o", "books.h5")
        scores = json.loads(lab.run("eval", "books.h5", "data/Books_test.tsv", "--json").stdout)
        assert scores["accuracy"] == pytest.approx(run["accuracy"][-1][1]), method
        assert scores["macro_f1"] == pytest.approx(run["macro_f1"][1])
    lab.learn("Toys", model="out/joint/0/model.h5", config=False).refuses("all its tasks at once")


def test_ranks_share_the_work_and_three_classes_come_back_as_spelled(lab):
    rows = [
        f"{kind}{i % 8} {kind}{i // 8}\t{name}\n"
        for i in range(40)
        for kind, name in [("good", "Glad"), ("bad", "Cross"), ("so", "So-so")]
    ]
    (lab.folder / "moods.tsv").write_text("".join(rows))
    for method in ["srk", "best", "lsc"]:
        flags = ["--method", method, "--config", "kan.toml"]
        lab.learn("Baby", *flags, model=f"{method}.h5").ends_with(0)
        job = lab.run(
            "learn", f"{method}.h5", "--task", "=Moods <b>", "--train", "moods.tsv", ranks=2
        )
        assert "the majority answer scores 0.3" in job.stdout
        (answer,) = lab.predict(
            f"{method}.h5", "=Moods <b>", "--probabilities", text="good1 good2\n"
        )
        assert list(answer["probabilities"]) == ["Cross", "Glad", "So-so"]
        assert answer["probability"] == max(answer["probabilities"].values())
        assert sum(answer["probabilities"].values()) == pytest.approx(1, abs=1e-5)
    assert answer["label"] == "Glad"


def test_a_run_of_best_keeps_its_settings_when_the_built_in_ones_differ(lab):
    flags = ["--methods", "best", "--order", "Baby,Books", "--sequences", "1"]
    lab.run(
        *flags,
        "--set=best.ngram_weight=1",
        "--set=best.least_share=0.5",
    )
    model = (lab.out / "best/0/model.h5").read_bytes()
    lab.run(*flags)
    assert (lab.out / "best/0/model.h5").read_bytes() == model
    lab.start(*flags, "--set=best.least_share=0.1").refuses("best.least_share was 0.5")


def test_a_new_model_is_best_and_turns_classes_that_sort_the_other_way(lab):
    lab.learn("Baby", "--vectors", "vectors.txt", config=False).ends_with(0)
    found = json.loads(lab.run("inspect", "m.h5", "--json").stdout)
    assert found["method"] == "best"
    assert {key: float(found["settings"][key]) for key in BEST_RECIPE} == BEST_RECIPE

    shutil.copy(lab.folder / "m.h5", lab.folder / "turned.h5")
    lab.learn("Books", config=False).ends_with(0)
    lab.learn("Books", "--label-map=-1=sad,1=happy", model="turned.h5", config=False).ends_with(0)
    assert lab.predict("turned.h5", "Baby") == lab.predict("m.h5", "Baby")
    assert [answer["label"] for answer in lab.predict("turned.h5", "Books")][:2] == ["happy", "sad"]


def test_a_name_is_relearned_only_on_request_and_the_old_version_is_kept(lab):
    model = lab.model("Baby", "Books")
    model.chmod(0o600)
    before = model.read_bytes()
    lab.learn("Baby").refuses("--relearn")
    lab.learn("Toys", "--set", "model.hidden=11").refuses("model.hidden = 10")
    lab.learn("Toys", "--method", "one").refuses("cannot change its method")
    lab.start("learn", "m.h5", "--task", "Toys", "--train", "kan.toml").refuses("kan.toml:")
    assert model.read_bytes() == before

    lab.learn("Baby", "--relearn", "--set", "train.max_epochs=2").ends_with(0)
    assert (lab.folder / "m.previous.h5").read_bytes() == before
    assert {path.name: path.stat().st_mode & 0o777 for path in lab.folder.glob("m.*")} == {
        "m.h5": 0o600,
        "m.previous.h5": 0o600,
    }
    old, new = (
        json.loads(lab.run("inspect", name, "--json").stdout) for name in ["m.previous.h5", "m.h5"]
    )
    assert [task["name"] for task in new["tasks"]] == ["Books", "Baby"]
    assert [lesson["task"] for lesson in new["lineage"]] == ["Baby", "Books", "Baby"]
    assert new["lineage"][-1]["parent"] == old["version"]
    assert "Baby changed train.max_epochs from 3 to 2" in lab.run("inspect", "m.h5").stdout
    assert (
        tensors(model)["tasks/0/head/weight"]
        == tensors(lab.folder / "m.previous.h5")["tasks/1/head/weight"]
    )


def test_lsc_forgets_the_counts_of_a_task_that_is_relearned(lab):
    lab.learn("Baby", "--method", "lsc", "--set", "lsc.max_epochs=0").ends_with(0)
    before = tensors(lab.folder / "m.h5")
    lab.learn("Baby", "--relearn", config=False).ends_with(0)
    assert tensors(lab.folder / "m.h5") == before


def test_an_update_that_hurts_an_earlier_task_is_refused_until_accepted(lab):
    lab.learn("Baby", "--method", "ncl").ends_with(0)
    before = (lab.folder / "m.h5").read_bytes()
    # The model's own answers as labels: any change at all is a fall.
    texts = [
        line.split("\t")[0]
        for line in (lab.folder / "data/Baby_train.tsv").read_text().splitlines()
    ]
    answers = lab.predict("m.h5", "Baby", text="\n".join(texts))
    (lab.folder / "own.tsv").write_text(
        "".join(f"{t}\t{a['label']}\n" for t, a in zip(texts, answers, strict=True))
    )
    flags = ["--check", "Baby=own.tsv", "--set", "train.learning_rate=1", "--json"]

    job = lab.learn("Books", *flags).refuses(
        "'Baby' would fall from 1.0000", "--max-drop", status=1
    )
    assert (lab.folder / "m.h5").read_bytes() == before
    accepted = lab.learn("Books", *flags, "--max-drop", "1").ends_with(0)
    assert "epoch" not in accepted.stderr
    after = json.loads(lab.run("eval", "m.h5", "--task", "Baby", "own.tsv", "--json").stdout)
    assert json.loads(job.stdout)["checks"][0]["after"] == after["accuracy"]
    lab.learn("Toys", "--check", "Bayb=own.tsv").refuses("did you mean 'Baby'")


def test_a_newer_config_changes_a_model_only_through_learn(lab):
    flags = ["--vectors", "vectors.txt", "--set=best.ngram_weight=10"]
    lab.learn("Baby", *flags, config=False).ends_with(0)
    (lab.folder / "newer.toml").write_text("best.ngram_weight = 0.75")
    newer = ["--config", "newer.toml"]
    assert lab.predict("m.h5", "Baby", *newer) == lab.predict("m.h5", "Baby")
    scores = lab.run("eval", "m.h5", "--task", "Baby", "data/Baby_test.tsv", "--json", *newer)
    assert "best.ngram_weight = 10; only learn can change that" in scores.stderr

    check = ["--check", "Baby=data/Baby_test.tsv", "--max-drop", "1", "--json"]
    report = json.loads(lab.learn("Books", *newer, *check, config=False).ends_with(0).stdout)
    assert report["checks"][0]["before"] == json.loads(scores.stdout)["accuracy"]
    assert "Books changed best.ngram_weight from 10 to 0.75" in lab.run("inspect", "m.h5").stdout


def test_an_update_resumes_from_a_checkpoint_that_another_release_named(lab):
    lab.model("Baby")
    fault = {"fault": "rename:3:kill", "env": {"KAN_FAULT_PATH": ".unfinished/"}}
    assert lab.learn("Books", *EVERY_STEP, **fault).wait() != 0
    [checkpoint] = lab.folder.glob("m.h5.unfinished/*.h5")
    checkpoint.rename(checkpoint.with_stem(checkpoint.stem + "0"))
    other = lab.learn("Toys", *EVERY_STEP, **fault)
    assert other.wait() != 0
    assert "resuming" not in other.stderr
    assert "resuming" in lab.learn("Books").ends_with(0).stderr


@pytest.mark.parametrize(
    ("fault", "place"),
    [
        ("rename:3:kill", ".unfinished/"),
        ("write:1:kill", "/m.h5.????????.kan-tmp"),
        ("fsync:1:EIO", "/m.h5.????????.kan-tmp"),
    ],
)
def test_a_failed_update_leaves_the_model_whole_and_resumes(lab, fault, place):
    model = lab.model("Baby")
    before = model.read_bytes()
    shutil.copy(model, lab.folder / "whole.h5")
    lab.learn("Books", model="whole.h5").ends_with(0)
    assert lab.learn("Books", *EVERY_STEP, fault=fault, env={"KAN_FAULT_PATH": place}).wait() != 0
    assert model.read_bytes() == before
    assert "resuming" in lab.learn("Books").ends_with(0).stderr
    assert tensors(model) == tensors(lab.folder / "whole.h5")
    assert sorted(path.name for path in lab.folder.glob("m.*")) == ["m.h5", "m.previous.h5"]


def test_usr1_stops_an_update_and_a_second_one_is_kept_out(lab):
    job = lab.learn("Baby", *epochs(100_000), ranks=2)
    wait_for(lambda: list(lab.folder.glob("m.h5.unfinished/*.h5")))
    lab.learn("Books").refuses("another job")
    job.process.send_signal(signal.SIGUSR1)
    job.ends_with(75)
    assert not (lab.folder / "m.h5").exists()


@pytest.mark.parametrize("method", ["kan", "lsc", "best"])
def test_no_text_and_no_token_ids_stay_in_any_file(lab, method):
    secret = "good3 bad7 so5 so1 good6 zqxjkvw bad2 so4 good1"
    rows = [line.split()[0] for line in (lab.folder / "vectors.txt").read_text().splitlines()]
    ids = [rows.index(word) for word in secret.split()[:5]]
    private = lab.folder / "data/Baby_train.tsv"
    private.write_text(f"{secret}\t1\n" + private.read_text())
    scratch = {"TMPDIR": str(lab.folder), "KAN_FAULT_PATH": "/m.h5.????????.kan-tmp"}
    lab.learn("Baby", "--method", method, env=scratch, fault="fsync:1:kill").wait()
    lab.learn("Baby", "--method", method, model="kept.h5", env=scratch).ends_with(0)
    lab.run("--methods", method, "--sequences", "1", env=scratch)
    lab.run("export", "kept.h5", "-o", "export.h5")

    needles = [b"zqxjkvw", b"good3 bad7", *(struct.pack(f"<5{kind}", *ids) for kind in "hiqfd")]
    files = [path for path in lab.folder.rglob("*") if path.is_file() and path != private]
    assert {"cache", "out", "m.h5.unfinished"} <= {
        path.relative_to(lab.folder).parts[0] for path in files
    }
    for path in files:
        assert not [needle for needle in needles if needle in path.read_bytes()], path
    # Under any numbering, a list of ids would make a file grow with its text.
    if method == "kan":
        private.write_text(private.read_text().replace("\t", " so1 so2" * 50 + "\t"))
        lab.learn("Baby", "--method", method, model="long.h5").ends_with(0)
        sizes = [
            {path: len(values) for path, values in tensors(lab.folder / name).items()}
            for name in ["kept.h5", "long.h5"]
        ]
        assert sizes[0] == sizes[1]


def test_predict_gives_one_output_for_each_input_with_its_id(lab):
    lab.model("Baby", "Books")
    lines = lab.predict("m.h5", "Baby", text='good1, "so\n\n{"text": "bad1"}\ntext\n')
    assert [(line["id"], line["task"]) for line in lines] == [(i, "Baby") for i in range(1, 5)]
    assert lines.pop(1)["label"] is None
    assert all(line["label"] in ("-1", "1") and 0.5 <= line["probability"] <= 1 for line in lines)
    clear = lab.predict("m.h5", "Baby", text="good1 good2 good3 good4\nbad1 bad2 bad3 bad4\n")
    assert [line["label"] for line in clear] == ["1", "-1"]
    lab.start("predict", "m.h5").refuses("2 tasks", "Baby, Books")

    ids = ["=cmd|' /C calc'!A0", 12, 'a,"b"\n', "007"]
    records = [json.dumps({"id": id_, "text": "good1 so2"}) for id_ in ids]
    (lab.folder / "in.jsonl").write_text("\n".join([*records, "{broken"]))
    command = ["predict", "m.h5", "--task", "Baby", "in.jsonl"]
    assert [
        line["id"] for line in json_lines(lab.start(*command).refuses("in.jsonl:5").stdout)
    ] == ids
    lab.run(*command, "--skip-bad", "-o", "answers.csv")
    table = list(csv.DictReader(io.StringIO((lab.folder / "answers.csv").read_text())))
    assert [row["id"] for row in table] == [f"'{ids[0]}", "12", ids[2], "007", "5"]
    assert (table[4]["label"], table[4]["error"][:7]) == ("", "line 5:")
    lab.start(*command, "-o", "m.h5").refuses("give another name")


@pytest.mark.parametrize(
    ("flags", "start", "record"),
    [
        ([], "", "good1\n"),
        (["--format", "jsonl"], "", '{"text": "bad1"}\n\n'),
        (["--format", "csv"], "id,text\n", '1,"so1\nso2"\n'),
        (["--format", "tsv"], "id\ttext\n", '1\t"so1\n'),
    ],
)
def test_predict_answers_before_the_next_line_is_sent(lab, flags, start, record):
    command = [KAN_DIST, "predict", ROOT / "tests/fixtures/v2/export.h5", *flags]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for text in [start + record, record, record]:
            process.stdin.write(text.encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert "label" in json.loads(process.stdout.readline())
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)


def test_predicts_memory_does_not_grow_with_its_input(lab):
    def peak(count):
        (lab.folder / "in.txt").write_text(
            "".join(f"good new{i}x other{i}y\n" for i in range(count))
        )
        job = lab.start("predict", ROOT / "tests/fixtures/v2/export.h5", "in.txt")
        kilobytes = os.wait4(job.process.pid, 0)[2].ru_maxrss
        assert job.stdout.count("\n") == count
        return kilobytes

    assert peak(300_000) < peak(30_000) + 10_000


def test_an_export_holds_one_client_and_needs_no_other_file(lab):
    model = lab.model(*TASKS)
    expected = lab.predict("m.h5", "Books")
    lab.run("export", "m.h5", "--task", "Books", "-o", "books.h5")
    lab.start("export", "books.h5", "-o", "m.h5").refuses("no earlier export")
    content = (lab.folder / "books.h5").read_bytes()
    assert not [name for name in [b"Baby", b"Toys", bytes(lab.folder)] if name in content]
    assert [tensors(model)[f"tasks/{task}/head/weight"] in content for task in range(3)] == [
        False,
        True,
        False,
    ]

    (lab.folder / "vectors.txt").rename(lab.folder / "moved.txt")
    lab.start("predict", "m.h5", "--task", "Books").refuses("which are gone", "--vectors")
    assert lab.predict("m.h5", "Books", "--vectors", "moved.txt") == expected
    other = ROOT / "tests/fixtures/v1/vectors.h5"
    lab.start("eval", "m.h5", "--task", "Books", "x", "--vectors", other).refuses("other vectors")
    shutil.rmtree(lab.folder / "cache")
    assert lab.predict("books.h5", "Books") == expected
    lab.learn("Toys", model="books.h5", config=False).ends_with(0)
    assert len(lab.predict("books.h5", "Toys")) == len(expected)
    lab.start("export", "m.h5", "-o", "books.h5").refuses("no earlier export")


def test_a_damaged_model_is_refused_and_points_to_the_version_before(lab):
    model = lab.model("Baby", "Books")
    with h5py.File(model, "r+") as file:
        file["tensors/kb/bias_ih_l0"][0] += 1
    lab.start("predict", "m.h5", "--task", "Baby").refuses("m.h5 is damaged", "m.previous.h5")
    model.write_bytes(model.read_bytes()[:5000])
    lab.learn("Toys").refuses("m.h5 is damaged")
    lab.start("predict", "vectors.txt").refuses("is no model")


def test_inspect_accounts_for_every_line(lab):
    (lab.folder / "r.csv").write_bytes(
        b"May\r\nid;Review;Stars\r\n1;so so;3,0\r\n\r\n"
        b"2;caf\xe9, hasn't;4,0\r\n3;bad;1\r\n4;no label;\r\n"
    )
    found = json.loads(lab.run("inspect", "r.csv", "--json").stdout)
    assert (found["examples"], found["skipped"], found["labels"]) == (
        2,
        2,
        {"negative": 1, "positive": 1},
    )
    assert found["skipped_because"] == {"three stars": 1, "no label": 1}
    assert found["ignored_lines"] == {"blank": 1, "title": 1}
    assert found["preview"][0] == {
        "line": 5,
        "text": "café, hasn't",
        "label": "positive",
        "tokens": ["café", ",", "has", "n't"],
    }
    assert "WINDOWS-1252" in lab.run("inspect", "r.csv", "--skip-bad").stdout
    assert [
        task["train"]["examples"]
        for task in json.loads(lab.run("inspect", "data", "--json").stdout)["tasks"]
    ] == [50] * 3


def through_pipes(lab, *arguments, **texts):
    """Runs kan_dist with each named argument replaced by a pipe that holds its text."""
    words = [
        f'<(printf %s "${word}")' if word in texts else shlex.quote(word) for word in arguments
    ]
    return lab.spawn("bash", "-c", " ".join(['"$0"', *words]), KAN_DIST, env=texts).ends_with(0)


def test_a_piped_config_counts_even_when_the_trainer_takes_over(lab):
    planned = through_pipes(lab, "--config", "CONFIG", "--dry-run", CONFIG="model.hidden = 17")
    assert "hidden = 17" in planned.stdout

    lab.model("Baby")
    (lab.folder / "in.csv").write_text("text,other\ngood1 good2 good3 good4,bad1 bad2 bad3 bad4\n")
    config = 'run.gru = "reference"\ndata.text_column = ["other"]'
    answered = through_pipes(lab, "predict", "m.h5", "in.csv", "--config", "CONFIG", CONFIG=config)
    assert [line["label"] for line in json_lines(answered.stdout)] == ["-1"]
