"""--device cuda against tests/stand_in, which checks each call and computes nothing.

These show that a card would accept the calls. They say nothing of its results or its speed.
"""

import json
import re
import signal
from pathlib import Path

import pytest
from clients import invent
from harness import FAULT_SHIM, KAN_DIST, ONE_RUN, json_lines, read_json

BIN = Path(KAN_DIST).parent
STAND_IN = BIN / "libstand_in.so"
METHODS = "kan,ncl,one,ewc,hat,owm,srk,lsc,joint,kan-random,best"
BRIEF = ["--set", "train.max_epochs=1"]


def preloading(*others, cards=1):
    # Without LibTorch's cache each tensor is an allocation, so its very bounds are checked.
    return [
        "env",
        f"LD_PRELOAD={' '.join(map(str, [STAND_IN, *others]))}",
        "PYTORCH_NO_CUDA_MEMORY_CACHING=1",
        f"KAN_STAND_IN_CARDS={cards}",
    ]


def start(lab, *arguments, ranks=0, cards=1, **options):
    launcher = ["mpirun", "-np", ranks] if ranks else []
    command = [*launcher, *preloading(cards=cards), KAN_DIST, *arguments, "--device", "cuda"]
    return lab.spawn(*command, **options)


def calls_of(job):
    """Each process's counts of calls, once the job has passed."""
    job.ends_with(0)
    assert "GRU goes unchecked" not in job.stderr
    assert "failed its check" not in job.stderr
    lines = re.findall(r"stand-in saw: (.*)", job.stderr)
    return [{key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", line)} for line in lines]


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ("none", None),
        ("default stream", "default stream"),
        ("two streams", "races with another stream"),
        ("host pointer", "pointer to the host"),
        ("overrun", "past the end"),
        ("wait in capture", "during a capture"),
        ("stale graph", "freed memory"),
    ],
)
def test_the_stand_in_notices_mistakes(lab, mistake, complaint):
    job = lab.spawn(*preloading(), BIN / "misuse", mistake)
    job.ends_with(-signal.SIGABRT if complaint else 0)
    assert (complaint or "replays=1") in job.stderr


@pytest.mark.parametrize("gru", ["fused", "reference"])
def test_every_method_trains_with_ten_runs_on_a_card(lab, gru):
    flags = ["--methods", METHODS, "--sequences", "1", "--tasks", "2", "--set", f"run.gru={gru}"]
    best = ["read_ngrams=true", "average_steps=true", "distillation=0.5"]
    (calls,) = calls_of(start(lab, *flags, *BRIEF, *(f"--set=best.{one}" for one in best)))
    assert len(read_json(lab.out / "results.json")["runs"]) == 11
    assert calls["cudnn_calls"] > 0
    assert (calls.get("replays", 0) > 100) == (gru == "fused")
    assert "tf32_products" not in calls


def test_tf32_reaches_every_product_but_those_of_the_start_up_check(lab):
    (plain,) = calls_of(start(lab, "--set", "run.tf32=true", *ONE_RUN, *BRIEF, "--tasks", "1"))
    (longer,) = calls_of(start(lab, "--set", "run.tf32=true", *ONE_RUN, "--out", "longer"))
    assert longer["tf32_products"] > plain["tf32_products"] > 0
    assert longer["products"] == plain["products"]


def test_two_ranks_on_two_cards_make_the_same_sums_for_every_method(lab):
    flags = ["--methods", METHODS, "--sequences", "1", "--tasks", "2", "--group-size", "2", *BRIEF]
    # 49 leaves one rank with an empty shard of the last batch.
    flags += ["--set", "train.batch_size=49"]
    first, second = calls_of(start(lab, *flags, ranks=2, cards=2))
    assert first["sums"] > 40
    assert first["hash_of_sums"] == second["hash_of_sums"]


def test_eight_ranks_share_four_cards(lab):
    job = start(lab, *BRIEF, "--tasks", "2", "--sequences", "4", ranks=8, cards=4)
    assert len(calls_of(job)) == 4
    start(lab, "--group-size", "2", "--out", "other", ranks=2).refuses("on the same GPU")


def test_a_killed_run_resumes(lab):
    flags = [*ONE_RUN, "--device", "cuda"]
    killed = lab.spawn(*preloading(FAULT_SHIM), "KAN_FAULT=fsync:2:kill", KAN_DIST, *flags)
    assert killed.wait() == -signal.SIGKILL
    job = start(lab, *ONE_RUN)
    assert calls_of(job)
    assert "resuming" in job.stderr


def test_learn_and_doc_and_then_both_models_on_one_thread(lab):
    for task in ["Baby", "Books", "Toys"]:
        files = ["--train", f"data/{task}_train.tsv", "--vectors", "vectors.txt"]
        assert calls_of(start(lab, "learn", "m.h5", "--task", task, *files, *BRIEF))
    doc = ["--system", "doc", "--data", "data", "--set", "doc.least_count=1", *BRIEF]
    assert calls_of(start(lab, "domains", "train", "d.h5", *doc))
    assert calls_of(start(lab, "eval", "m.h5", "--task", "Toys", "data/Toys_test.tsv"))
    job = start(lab, "predict", "m.h5", "--domains", "d.h5", text="good1 so2\nbad3\n")
    assert calls_of(job)[0]["our_kernels"] > 0
    assert [line["task"] for line in json_lines(job.stdout)] == ["Baby", "Baby"]


def test_the_encoder_makes_lawful_calls_on_two_cards(shop):
    flags = [
        "--task",
        "book",
        "--train",
        shop.write("rows.csv", invent(40)),
        "--encoder",
        "encoder",
    ]
    job = start(shop.lab, "learn", "m.h5", *flags, ranks=2, cards=2)
    # Nothing is computed here, so it gets as far as looking at the vectors.
    job.refuses("vectors are zero or not finite")
    assert "(bf16, LibTorch)" in job.stderr


def test_adapting_makes_lawful_calls_and_the_same_sums_on_two_cards(shop):
    flags = ["--adapt", "--encoder", "encoder", "--data", "data", "--steps", "2"]
    first, second = calls_of(start(shop.lab, "bench", *flags, ranks=2, cards=2))
    assert first["sums"] > 6
    assert first["hash_of_sums"] == second["hash_of_sums"]


def test_bench_runs_side_by_side(lab):
    flags = ["--config", "kan.toml", "--steps", "2", "--set", "run.runs_per_rank=3", "--json"]
    job = start(lab, "bench", *flags)
    assert calls_of(job)
    assert "not a GPU" in json.loads(job.stdout)["device"]


def test_the_gpu_tests_reach_their_ends(lab):
    """Their comparisons fail here, since nothing is computed; but none may crash or throw."""
    job = lab.spawn(*preloading(), BIN / "neural_tests", "--gtest_filter=Gpu.*:GpuKernel.*")
    assert job.wait() == 1, job.stderr
    assert re.search(r"\d+ tests from 2 test suites ran", job.stdout)
    assert "C++ exception" not in job.stdout
