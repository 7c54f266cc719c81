"""Fine-tuning an encoder: what it gives, on any ranks and after any interruption."""

import json
import signal

import numpy as np
from clients import invent
from harness import EVERY_STEP, read_json

TEXTS = [text for text, _ in invent(8, seed=5)]
FP32 = ["--set", "run.precision=fp32"]


def adapt(shop, output, *flags, **options):
    # 73 rows train, so that the last batch leaves a rank with nothing.
    file = shop.write("own.csv", invent(82))
    settings = ["--set", "adapt.batch_size=8", "--set", "adapt.rank=4", "--threads", "1"]
    flags = ["--encoder", "encoder", "--train", file, "-o", output, *settings, *flags]
    return shop.lab.start("adapt", *flags, **options)


def weights(shop, folder):
    return (shop.folder / folder / "model.safetensors").read_bytes()


def test_the_folder_is_an_encoder_that_keeps_its_prefix_and_says_what_it_learned(shop):
    prefix = ["--set", "encoder.prefix=so1 ", "--set", "encoder.layer=1"]
    job = adapt(shop, "new/", *prefix, "--json").ends_with(0)
    assert json.loads(job.stdout)["dev_accuracy"] > 0.8
    card = (shop.folder / "new/README.md").read_text()
    assert "| `own` | 73 | `negative, positive` |" in card
    assert str(shop.folder) not in card
    before, after = shop.encode(TEXTS, *prefix), shop.encode(TEXTS, encoder="new")
    assert [one["tokens"] for one in before] == [one["tokens"] for one in after]
    assert 0.9 < np.dot(before[0]["vector"], after[0]["vector"]) < 1 - 1e-6

    assert "adapted already" in adapt(shop, "new", *prefix).ends_with(0).stdout
    adapt(shop, "new").refuses("exists")
    adapt(shop, "encoder").refuses("exists")
    assert sorted(path.name for path in shop.folder.glob("new*")) == ["new"]


def test_two_ranks_match_one(shop):
    for rank in [0, 4]:
        flags = [*FP32, "--set", f"adapt.rank={rank}"]
        adapt(shop, f"one{rank}", *flags).ends_with(0)
        adapt(shop, f"two{rank}", *flags, ranks=2).ends_with(0)
        start, one, two = (
            shop.vectors(TEXTS, *FP32, encoder=name)
            for name in ["encoder", f"one{rank}", f"two{rank}"]
        )
        assert np.abs(one - two).max() < 0.02 * np.abs(one - start).max()


def test_a_killed_job_resumes_to_the_same_bytes(shop):
    adapt(shop, "unbroken").ends_with(0)
    assert (
        adapt(
            shop,
            "broken",
            *EVERY_STEP,
            fault="rename:3:kill",
            env={"KAN_FAULT_PATH": ".unfinished/"},
        ).wait()
        == -signal.SIGKILL
    )
    assert not (shop.folder / "broken").exists()
    # A job with other settings must leave that checkpoint as it is.
    fault = {"fault": "rename:3:kill", "env": {"KAN_FAULT_PATH": ".unfinished/"}}
    assert adapt(shop, "broken", *EVERY_STEP, "--seed=5", **fault).wait() == -signal.SIGKILL
    assert "resuming" in adapt(shop, "broken").ends_with(0).stderr
    assert weights(shop, "broken") == weights(shop, "unbroken")


def test_frozen_layers_stay_as_they_were(shop):
    adapt(shop, "new", "--set", "adapt.frozen_layers=1").ends_with(0)
    for layer, is_same in {1: True, 2: False}.items():
        flags = ["--set", f"encoder.layer={layer}"]
        before, after = shop.vectors(TEXTS, *flags), shop.vectors(TEXTS, *flags, encoder="new")
        assert np.array_equal(before, after) == is_same
    adapt(shop, "none", "--set", "adapt.frozen_layers=2").refuses("no layer would learn")


def test_several_tasks_of_different_classes_adapt_one_encoder(shop):
    (shop.folder / "tasks").mkdir()
    shop.write("tasks/toy_train.csv", invent(90, "toy"))
    shop.write("tasks/inbox.csv", invent(90, "so", {"a": "spam", "b": "wine", "c": "tool"}))
    flags = ["--encoder", "encoder", "--data", "tasks", "-o", "new"]
    plan = shop.lab.run("adapt", *flags, "--dry-run").stdout
    assert "# Output folder: " in plan
    assert not list(shop.folder.glob("new*"))
    assert json.loads(shop.lab.run("adapt", *flags, "--json").stdout)["dev_accuracy"] > 0.8


def test_an_experiment_adapts_to_each_orders_first_task_alone(shop):
    flags = ["--methods", "analytic", "--encoder", "encoder", "--sequences", "3"]
    flags += ["--set", "analytic.adapt_first=true"]
    shop.lab.run(*flags, ranks=2)
    runs = read_json(shop.lab.out / "results.json")["runs"]
    firsts = {run["order"][0] for run in runs}
    assert len(firsts) > 1
    assert {path.name for path in (shop.lab.out / "adapted").iterdir()} == firsts
    assert "epoch" not in shop.lab.run(*flags).stderr
    assert len(shop.predict("--task", "Toys", model="out/analytic/2/model.h5")) == 3


def test_it_tells_of_harm_of_a_checkpoint_left_aside_and_of_all_that_is_in_the_weights(shop):
    fault = {"fault": "rename:3:kill", "env": {"KAN_FAULT_PATH": ".unfinished/"}}
    adapt(shop, "first", *EVERY_STEP, "--seed", "5", **fault).wait()
    job = adapt(shop, "first", "--json").ends_with(0)
    assert "a checkpoint of other data or settings" in job.stderr
    assert json.loads(job.stdout)["dev_accuracy_before"] > 0.8
    assert "lowered" not in job.stderr

    file = shop.write("more.csv", invent(400, seed=1))
    flags = ["--encoder", "first", "--train", file, "--set", "adapt.learning_rate=1"]
    assert "lowered dev accuracy" in shop.lab.run("adapt", *flags, "-o", "second").stderr
    card = (shop.folder / "second/README.md").read_text()
    assert card.index("| `more` |") < card.index("| `own` |")
