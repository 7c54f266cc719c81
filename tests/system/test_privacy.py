"""Who can read a task's statistics, and what is left of them after a removal or a fault."""

import itertools
import json
import shutil
import stat

import pytest
from clients import invent, stored
from harness import ONE_RUN

MODEL_ON_ITS_WAY = "m.h5.????????.kan-tmp"
USUAL = {"umask": 0o022}


def at(place, fault):
    return {"fault": fault, "env": {"KAN_FAULT_PATH": place}}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(shop):
    files = [*shop.folder.glob("m.*"), *shop.folder.glob("m.*/*.h5"), *shop.folder.glob("m.*/*tmp")]
    return [path.name for path in files if mode_of(path) & 0o077]


def test_statistics_are_for_the_owner_at_every_moment_and_exports_follow_the_umask(shop):
    for place in ["unfinished/new-", MODEL_ON_ITS_WAY]:
        job = shop.start("book", invent(40), **at(place, "write:1:kill"), **USUAL)
        assert job.wait() < 0
        assert shop.beside_model()
        assert open_to_others(shop) == []
    shop.learn("toy", invent(40, "toy"), **USUAL)
    shop.learn("wine", invent(40, "wine"), **USUAL)
    assert open_to_others(shop) == []
    shop.lab.run("merge", "m.h5", "--name", "all", "-o", "pool.h5", **USUAL)
    shop.lab.run("export", "m.h5", "-o", "heads.h5", **USUAL)
    shop.learn("tool", invent(40, "tool"), "--from", "m.h5", model="copy.h5", **USUAL)
    modes = [mode_of(shop.folder / name) for name in ["pool.h5", "copy.h5", "heads.h5"]]
    assert modes == [0o600, 0o600, 0o644]


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o664, 0o600), (0o640, 0o640)])
def test_an_update_closes_a_model_that_all_could_read_and_keeps_a_chosen_group(shop, before, after):
    shop.stock("book")
    shop.model.chmod(before)
    shop.stock("toy")
    assert [mode_of(shop.folder / name) for name in ["m.h5", "m.previous.h5"]] == [after] * 2


def test_the_runs_of_an_experiment_are_private_and_leave_no_vectors(shop):
    flags = ["--methods", "analytic", "--encoder", "encoder", "--sequences", "1"]
    shop.lab.run(*flags, "--set", "run.keep_encoded=true", **USUAL)
    kept = list((shop.lab.out / "encoded").iterdir())
    assert {mode_of(file) for file in [*kept, shop.lab.out / "analytic/0/model.h5"]} == {0o600}
    assert len(kept) == 9
    shop.lab.run(*flags)
    assert not (shop.lab.out / "encoded").exists()
    shop.lab.run(*ONE_RUN, "--out", "words", **USUAL)
    assert mode_of(shop.folder / "words/kan/0/model.h5") == 0o600


@pytest.mark.parametrize(("method", "mode"), [("best", 0o600), ("lsc", 0o600), ("ncl", 0o644)])
def test_an_export_that_holds_counts_of_words_is_private(lab, method, mode):
    lab.learn("Baby", "--method", method).ends_with(0)
    lab.run("export", "m.h5", "-o", "export.h5", **USUAL)
    assert mode_of(lab.folder / "export.h5") == mode


@pytest.mark.parametrize(
    "flags", [["--relearn"], ["--relearn", "--private"], ["--add", "--private"]]
)
def test_what_promises_removal_leaves_nothing_in_other_heads_or_the_version_before(shop, flags):
    first, final = invent(120, "book"), invent(120, "book", seed=1)
    shop.learn("book", first if "--relearn" in flags else final)
    shop.stock("toy", "wine")
    shop.lab.run("pin", "m.h5", "--task", "wine")
    assert shop.learn("book", final, *flags)["solved_again"] == ["toy", "wine"]
    assert shop.beside_model() == ["m.h5"]

    shop.learn("book", final, *flags[1:], model="never.h5")
    shop.stock("toy", "wine", model="never.h5")
    shop.lab.run("refresh", "never.h5")
    for task in ["toy", "wine"]:
        found, expected = (
            shop.predict("--task", task, model=name) for name in ["m.h5", "never.h5"]
        )
        assert found == expected


def versions(shop):
    return [stored(shop.folder / name) for name in ["m.h5", "m.previous.h5"]]


@pytest.mark.parametrize(
    ("place", "fault"),
    [
        (MODEL_ON_ITS_WAY, "write:1:ENOSPC"),
        (MODEL_ON_ITS_WAY, "fsync:1:EIO"),
        ("m.h5", "rename:1:EIO"),
        ("m.h5", "rename:2:EIO"),
    ],
)
def test_a_failed_forget_changes_neither_version(shop, place, fault):
    shop.stock("book", "toy", "wine")
    before = versions(shop)
    job = shop.lab.start("forget", "m.h5", "--task", "toy", **at(place, fault))
    job.refuses("intact", status=1)
    assert versions(shop) == before


def killed_at_each_step_and_repeated(shop, *command):
    names = shop.beside_model()
    for name in names:
        shutil.copy(shop.folder / name, shop.folder / f"kept-{name}")
    for call in ["fsync", "rename"]:
        for number in itertools.count(1):
            for name in names:
                shutil.copy(shop.folder / f"kept-{name}", shop.folder / name)
            if shop.lab.start(*command, **at("", f"{call}:{number}:kill")).wait() == 0:
                assert number > 1
                break
            shop.lab.run(*command)
            yield


def test_a_killed_and_repeated_forget_leaves_no_trace(shop):
    shop.stock("book", "toy", "wine")
    for _ in killed_at_each_step_and_repeated(shop, "forget", "m.h5", "--task", "toy"):
        assert shop.beside_model() == ["m.h5"]
        tasks = json.loads(shop.lab.run("inspect", "m.h5", "--json").stdout)["tasks"]
        assert [task["name"] for task in tasks] == ["book", "wine"]


@pytest.mark.parametrize("command", [["refresh", "m.h5"], ["pin", "m.h5", "--task", "toy"]])
def test_a_killed_and_repeated_update_keeps_the_version_before(shop, command):
    shop.stock("book", "toy")
    before = stored(shop.model)
    for _ in killed_at_each_step_and_repeated(shop, *command):
        now, previous = versions(shop)
        assert previous == before != now
        assert shop.beside_model() == ["m.h5", "m.previous.h5"]
