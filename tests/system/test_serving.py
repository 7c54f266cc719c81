"""The front program, which answers without LibTorch and MPI, and hands all else to the trainer."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BEST_RECIPE, KAN_DIST, ONE_RUN, json_lines, numbers, read_json, tensors

BUILD = Path(KAN_DIST).parents[1]
TRAINING_STACK = re.compile(r"lib(torch|c10|mpi|cudart|nccl)[\w]*\.so")
DATA = ["--data", "data", "--vectors", "vectors.txt", "--order", "Baby,Books", "--threads", "1"]


def libraries_of(job):
    return set(TRAINING_STACK.findall(job.ends_with(0).stderr))


def test_answering_loads_neither_libtorch_nor_mpi(lab):
    lab.model("Baby", "Books")
    doc = ["--system", "doc", "--data", "data", "--set", "train.max_epochs=1"]
    lab.run("domains", "train", "d.h5", *doc, "--device", "cpu")
    watched = {"env": {"LD_DEBUG": "files"}, "text": "good1\n"}
    for command in [
        ["predict", "m.h5", "--task", "Baby", "--config", "kan.toml"],
        ["predict", "m.h5", "--domains", "d.h5"],
        ["domains", "predict", "d.h5"],
        ["eval", "m.h5", "--task", "Baby", "data/Baby_test.tsv", "--domains", "d.h5"],
        ["export", "m.h5", "-o", "export.h5"],
        *(["inspect", path] for path in ["m.h5", "d.h5", "data"]),
    ]:
        assert not libraries_of(lab.start(*command, **watched)), command
    assert not TRAINING_STACK.search(lab.spawn("ldd", BUILD / "src/libkan.so").ends_with(0).stdout)

    reference = lab.start("predict", "m.h5", "--task", "Baby", "--set=run.gru=reference", **watched)
    assert libraries_of(reference) >= {"torch", "mpi"}
    (ours,) = lab.predict("m.h5", "Baby", text="good1\n")
    assert json.loads(reference.stdout) == pytest.approx(ours, abs=1e-5)


def test_under_mpirun_only_one_rank_answers(lab):
    lab.model("Baby")
    job = lab.run("predict", "m.h5", "data/Baby_test.tsv", ranks=2)
    assert len(json_lines(job.stdout)) == 20


def test_a_lone_copy_of_the_program_says_that_it_lacks_the_trainer(lab):
    copy = shutil.copy(KAN_DIST, lab.folder)
    lab.spawn(copy, *ONE_RUN, "--tasks", "1").refuses("needs the trainer", status=1)


def settings_of(out, method):
    spelled = read_json(out / method / "0/result.json")["identity"]["settings"]
    return {key: json.loads(value) for key, value in spelled.items()}


def test_the_name_best_gives_its_recipe_beside_any_method_and_the_user_still_wins(lab):
    (lab.folder / "kan.toml").unlink()
    flags = [*DATA, "--sequences", "1", "--set", "train.patience=1"]
    lab.run("--methods", "best,kan", *flags, "--out", "out")
    assert settings_of(lab.out, "best").items() >= (BEST_RECIPE | {"train.patience": 1}).items()
    assert settings_of(lab.out, "kan")["model.hidden"] == 300
    for method in ["best", "kan"]:
        lab.run("--methods", method, *flags, "--out", method)
        assert numbers(lab.folder / method)[f"{method}/0"] == numbers(lab.out)[f"{method}/0"]

    # The folder's own config, or either method alone, finds it finished.
    for again in [["--config", "out/settings.toml"], ["--methods", "kan", *flags, "--out", "out"]]:
        job = lab.run(*again)
        assert "task" not in job.stderr
        assert "model.hidden = 64, not 300, for best" in job.stdout
    lab.start("--methods", "best,kan", *flags, "--out", "out", "--set=model.hidden=64").refuses(
        "model.hidden was 300"
    )
    lab.start("--methods", "best,one", *flags, "--out", "best", "--seed", "1").refuses("seed was 0")


def test_each_method_reads_as_much_of_a_review_as_it_would_alone(lab):
    (lab.folder / "kan.toml").unlink()
    train = lab.folder / "data/Baby_train.tsv"
    train.write_text(train.read_text().replace("\t", " so1 so2" * 130 + " good1 bad2\t"))
    flags = [*DATA, "--sequences", "1", "--set", "train.max_epochs=1", "--set", "model.hidden=8"]
    lab.run("--methods", "ncl,best,one", *flags, "--out", "out")
    for method in ["best", "one"]:
        lab.run("--methods", method, *flags, "--out", method)
        model = f"{method}/0/model.h5"
        assert tensors(lab.out / model) == tensors(lab.folder / method / model)


def test_runs_of_best_that_began_without_the_recipe_keep_their_settings(lab):
    (lab.folder / "kan.toml").unlink()
    flags = ["--methods", "best,ncl", *DATA, "--out", "out", "--set", "train.max_epochs=1"]
    untuned = ["best.least_share=1", "train.batch_size=64", "train.max_tokens=240"]
    lab.run(*flags, "--sequences", "1", *(f"--set={setting}" for setting in untuned))
    lab.run(*flags, "--sequences", "2")
    first, second = (read_json(lab.out / f"best/{i}/result.json")["identity"] for i in range(2))
    assert second["settings"] == first["settings"]
