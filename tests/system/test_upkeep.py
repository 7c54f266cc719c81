"""refresh, pin, forget, merge and export."""

import json
import signal

import h5py
import pytest
from clients import invent, stored

TEMPORARY = "/m.h5.????????.kan-tmp"


def changes(job):
    return {task["name"]: task for task in json.loads(job.stdout)["tasks"]}


def test_a_refresh_helps_old_clients_and_leaves_no_mark_of_the_order(shop):
    for model, order in [("m.h5", ["few", "book", "toy"]), ("other.h5", ["toy", "book", "few"])]:
        for task in order:
            shop.learn(task, invent(8, "wine") if task == "few" else invent(120, task), model=model)
    unseen = invent(400, "wine", seed=1)
    before = shop.score(unseen, "--task", "few")["accuracy"]
    assert changes(shop.lab.run("refresh", "m.h5", "--json"))["few"]["changed"]
    assert shop.score(unseen, "--task", "few")["accuracy"] > before
    shop.lab.run("refresh", "other.h5", "--threads", "1")
    assert stored(shop.model) == stored(shop.folder / "other.h5")

    previous = (shop.folder / "m.previous.h5").read_bytes()
    again = changes(shop.lab.run("refresh", "m.h5", "--json"))
    assert not any(task["changed"] for task in again.values())
    assert (shop.folder / "m.previous.h5").read_bytes() == previous


def test_a_pinned_client_is_left_alone_until_it_is_freed(shop):
    shop.stock("book", "toy")
    before = shop.predict("--task", "book")
    shop.lab.run("pin", "m.h5", "--task", "book")
    assert changes(shop.lab.run("refresh", "m.h5", "--json"))["book"]["pinned"]
    shop.start("book", invent(9, seed=1), "--add").refuses("pinned", "--undo")
    assert shop.predict("--task", "book") == before
    shop.lab.run("pin", "m.h5", "--task", "book", "--undo")
    shop.lab.run("refresh", "m.h5")
    assert shop.predict("--task", "book") != before


def test_forgetting_leaves_the_model_that_never_saw_the_client_and_no_trace(shop):
    shop.stock("book")
    shop.learn("Acme Ltd", invent(120, "wine"))
    shop.stock("toy")
    fault = {"fault": "fsync:1:kill", "env": {"KAN_FAULT_PATH": TEMPORARY}}
    killed = shop.start("Acme Ltd", invent(50, "wine", seed=1), "--add", **fault)
    assert killed.wait() == -signal.SIGKILL
    shop.lab.run("forget", "m.h5", "--task", "Acme Ltd")

    shop.stock("book", "toy", model="never.h5")
    shop.lab.run("refresh", "never.h5")
    assert stored(shop.model) == stored(shop.folder / "never.h5")
    assert shop.beside_model() == ["m.h5"]
    assert b"Acme" not in shop.model.read_bytes()
    shop.lab.start("forget", "m.h5", "--task", "Acme Ltd").refuses("book", "toy")


def test_a_client_whose_learning_never_ended_can_be_forgotten(shop):
    shop.stock("book")
    shop.start("Acme", invent(50), fault="fsync:1:kill", env={"KAN_FAULT_PATH": TEMPORARY}).wait()
    assert list(shop.folder.glob("m.h5.unfinished/*.h5"))
    shop.lab.run("forget", "m.h5", "--task", "Acme")
    assert not [
        path for path in shop.folder.glob("m.*") if path.is_dir() or b"Acme" in path.read_bytes()
    ]


def test_forgetting_solves_only_the_pinned_heads_that_drew_on_the_client(shop):
    shop.stock("book", "toy", "wine")
    for task in ["book", "wine"]:
        shop.lab.run("pin", "m.h5", "--task", task)
    before = {task: shop.predict("--task", task) for task in ["book", "wine"]}
    job = shop.lab.run("forget", "m.h5", "--task", "toy")
    assert "wine' is pinned" in job.stderr.replace('"', "'")
    assert shop.predict("--task", "book") == before["book"]
    shop.stock("book", "wine", model="never.h5")
    assert shop.predict("--task", "wine") == shop.predict("--task", "wine", model="never.h5")


@pytest.mark.parametrize("fault", ["write:1:ENOSPC", "fsync:1:kill"])
def test_a_forget_that_fails_keeps_the_model_and_can_be_repeated(shop, fault):
    shop.stock("book", "toy")
    before = shop.model.read_bytes()
    forget = ["forget", "m.h5", "--task", "toy"]
    assert shop.lab.start(*forget, fault=fault, env={"KAN_FAULT_PATH": TEMPORARY}).wait() != 0
    assert shop.model.read_bytes() == before
    shop.lab.run(*forget)
    assert shop.beside_model() == ["m.h5"]
    shop.lab.start("forget", "m.h5", "--task", "book").refuses("only task")
    assert shop.beside_model() == ["m.h5"]


def test_an_export_holds_heads_only_and_nothing_of_another_client(shop):
    shop.learn("Acme Ltd", invent(120, "wine"))
    shop.stock("toy")
    shop.lab.run("export", "m.h5", "-o", "all.h5")
    shop.lab.run("export", "m.h5", "--task", "toy", "-o", "toy.h5")
    assert shop.predict(model="toy.h5") == shop.predict("--task", "toy")
    assert shop.predict("--general", model="all.h5") == shop.predict("--general")
    assert b"Acme" not in (shop.folder / "toy.h5").read_bytes()
    parts = {"weight", "bias", "centre"}
    assert set(stored(shop.folder / "toy.h5")) == {
        "tensors/text_rules",
        *(f"tensors/heads/{part}" for part in parts),
    }
    assert {path.rpartition("/")[2] for path in stored(shop.folder / "all.h5")} == {
        *parts,
        "text_rules",
    }
    shop.start("book", invent(9), model="all.h5").refuses("export", "heads only")
    shop.lab.start("refresh", "all.h5").refuses("export", "heads only")


def test_a_merged_model_is_a_start_for_others(shop):
    shop.stock("book", "toy")
    shop.learn("secret", invent(50, "tool"), "--private")
    assert "240 reviews" in shop.lab.run("merge", "m.h5", "--name", "base", "-o", "base.h5").stdout
    labels = [answer["probabilities"] for answer in shop.predict("--general")]
    assert [answer["probabilities"] for answer in shop.predict(model="base.h5")] == labels
    before = (shop.folder / "base.h5").read_bytes()
    report = shop.learn("wine", invent(8, "wine"), "--from", "base.h5", model="new.h5")
    assert [source["task"] for source in report["drew_on"]] == ["base"]
    assert (shop.folder / "base.h5").read_bytes() == before
    shop.start("tool", invent(8), "--from", "base.h5", model="new.h5").refuses("exists already")


def test_damaged_sums_stop_learning_but_not_answering(shop):
    shop.stock("book", "toy")
    before = shop.predict("--task", "toy")
    with h5py.File(shop.model, "r+") as file:
        file["sums/tasks/0/scatter"][3] += 1
    assert shop.predict("--task", "toy") == before
    shop.lab.start("refresh", "m.h5").refuses("m.h5", "damaged")
