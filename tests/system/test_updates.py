"""An encoder with a low-rank update, as ENCODER+UPDATE."""

import numpy as np
import pytest
from clients import invent, tiny_encoder
from test_adapt import FP32, TEXTS, adapt

UPDATED = "encoder+new/update.safetensors"


@pytest.fixture
def adapted(shop):
    adapt(shop, "new", "--set", "adapt.learning_rate=0.01").ends_with(0)
    return shop


def learn(shop, encoder, model="m.h5"):
    flags = ["--task", "toy", "--train", shop.write("toy.csv", invent(60, "toy"))]
    return shop.lab.start("learn", model, *flags, "--encoder", encoder)


def test_an_update_gives_the_vectors_of_its_folder(adapted):
    before, folder, updated = (
        adapted.vectors(TEXTS, *FP32, encoder=name) for name in ["encoder", "new", UPDATED]
    )
    assert np.abs(updated - folder).max() < 0.01 * np.abs(before - folder).max()


def test_only_a_low_rank_of_a_plain_encoder_leaves_an_update(adapted):
    adapt(adapted, "whole", "--set", "adapt.rank=0").ends_with(0)
    flags = ["--train", "own.csv", "--encoder", UPDATED, "--set", "adapt.learning_rate=1e-9"]
    adapted.lab.run("adapt", *flags, "-o", "again")
    assert [file.parent.name for file in adapted.folder.glob("*/update.*")] == ["new"]
    assert "`encoder+update.safetensors`" in (adapted.folder / "again/README.md").read_text()
    again, updated = (adapted.vectors(TEXTS, *FP32, encoder=name) for name in ["again", UPDATED])
    np.testing.assert_allclose(again, updated, atol=1e-4)


def test_a_model_finds_its_update_after_either_part_has_moved(adapted):
    folder = adapted.folder
    (folder / "new").rename(folder / "c++")
    learn(adapted, "encoder+c++/update.safetensors").ends_with(0)
    answers = adapted.predict()
    (folder / "encoder").rename(folder / "a+b")
    assert adapted.predict("--encoder", "a+b") == answers
    (folder / "c++/update.safetensors").rename(folder / "mine.safetensors")
    adapted.lab.start("predict", "m.h5", "--encoder", "a+b", text="so1").refuses("encoder+FILE")
    assert adapted.predict("--encoder", "a+b+mine.safetensors") == answers
    (folder / "mine.safetensors").rename(folder / "update.safetensors")
    assert adapted.predict("--encoder", "a+b") == answers


def test_a_model_takes_its_own_update_when_another_has_the_old_path(adapted):
    learn(adapted, UPDATED).ends_with(0)
    answers = adapted.predict()
    (adapted.folder / "new").rename(adapted.folder / "old")
    adapt(adapted, "new").ends_with(0)
    adapted.lab.start("predict", "m.h5", text="so1").refuses("has changed")
    (adapted.folder / "old/update.safetensors").rename(adapted.folder / "update.safetensors")
    assert adapted.predict() == answers


def test_a_model_refuses_another_update_and_one_that_it_never_had(adapted):
    adapt(adapted, "other").ends_with(0)
    learn(adapted, UPDATED).ends_with(0)
    learn(adapted, "encoder", "plain.h5").ends_with(0)
    for model, name in {"m.h5": "encoder+other/update.safetensors", "plain.h5": UPDATED}.items():
        adapted.lab.start("predict", model, "--encoder", name, text="so1").refuses("the right ones")


def test_a_wrong_or_damaged_update_is_refused(adapted):
    tiny_encoder(adapted.folder / "other", seed=1)
    learn(adapted, "other+new/update.safetensors").refuses("an update of another encoder")
    learn(adapted, "encoder+new/model.safetensors").refuses("is no update")
    update = "new/update.safetensors"
    for name in ["encoder+lost.safetensors", "encoder+new", update, f"{UPDATED}+{update}"]:
        learn(adapted, name).refuses("ENCODER+FILE.safetensors")
    learn(adapted, "encoder+reviews").refuses("put base before the plus sign")
    whole = (adapted.folder / "new/update.safetensors").read_bytes()
    for damaged in [whole[:-9], whole[:40], whole.replace(b"/down", b"/dawn", 1)]:
        (adapted.folder / "bad.safetensors").write_bytes(damaged)
        learn(adapted, "encoder+bad.safetensors").refuses("bad.safetensors")
    assert not adapted.model.exists()
