"""--device cuda against tests/stand_in, which checks each call and computes nothing.

These show that a GPU would accept the calls. They say nothing of its results or its speed.
"""

import json
import re
import shutil
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from clients import invent
from harness import FAULT_SHIM, KAN_DIST, ONE_RUN, json_lines, read_json, wait_for
from servers import Server

BIN = Path(KAN_DIST).parent
STAND_IN = BIN / "libstand_in.so"
METHODS = "kan,ncl,one,ewc,hat,owm,srk,lsc,joint,kan-random,best"
BRIEF = ["--set", "train.max_epochs=1"]


def preloading(*others, gpus=1):
    # Without LibTorch's cache each tensor is an allocation, so its very bounds are checked.
    return [
        "env",
        f"LD_PRELOAD={' '.join(map(str, [STAND_IN, *others]))}",
        "PYTORCH_NO_CUDA_MEMORY_CACHING=1",
        f"KAN_STAND_IN_GPUS={gpus}",
    ]


def trainer_with(lab, checker):
    """A copy of the trainer, with a script in the place of its check of the kernels."""
    folder = lab.folder / "installed/libexec/kan_dist"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "kan_dist").exists():
        shutil.copy(BIN.parent / "libexec/kan_dist/kan_dist", folder)
    (folder / "check_kernels").write_text(f"#!/bin/sh\n{checker}\n")
    (folder / "check_kernels").chmod(0o755)
    return folder / "kan_dist"


def start(lab, *arguments, ranks=0, gpus=1, checker="echo sound", **options):
    """No kernel computes here, so only a script can pass them. None takes the real check."""
    launcher = ["mpirun", "-np", ranks] if ranks else []
    program = trainer_with(lab, checker) if checker else KAN_DIST
    command = [*launcher, *preloading(gpus=gpus), program, *arguments, "--device", "cuda"]
    return lab.spawn(*command, **options)


def calls_of(job):
    """Each process's counts of calls, once the job has passed."""
    lines = re.findall(r"stand-in saw: (.*)", job.ends_with(0).stderr)
    return [
        Counter({key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", line)})
        for line in lines
    ]


def grus_of(lab):
    return {run["method"]: run.get("grus") for run in read_json(lab.out / "results.json")["runs"]}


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


@pytest.mark.parametrize(
    ("setting", "gru", "sign"),
    [
        ("run.gru=fused", "cuda-cluster-fp16", "cluster_kernels"),
        ("run.tf32=false", "cuda-graphed-fp32", "replays"),
        ("run.gru=reference", "cuda-libtorch-tf32", "cudnn_calls"),
    ],
)
def test_every_method_trains_with_ten_runs_on_a_gpu_and_records_its_gru(lab, setting, gru, sign):
    flags = ["--methods", METHODS, "--sequences", "1", "--tasks", "2", "--set", setting]
    (calls,) = calls_of(start(lab, *flags, *BRIEF))
    assert grus_of(lab) == {name: None if name == "lsc" else [gru] for name in METHODS.split(",")}
    assert [one for one in ["cluster_kernels", "replays", "cudnn_calls"] if calls[one]] == [sign]
    assert not calls["tf32_products"]


def test_kernels_that_compute_nothing_fail_the_real_check_and_are_never_launched(lab):
    job = start(lab, *ONE_RUN, *BRIEF, checker=None)
    (calls,) = calls_of(job)
    assert re.search(r"cuda-cluster-fp16 failed .* is off by .* on with cuda-graphed", job.stderr)
    assert re.search(r"cuda-graphed-tf32 failed .* is off by .* on with cuDNN", job.stderr)
    assert not calls["our_kernels"]
    assert grus_of(lab) == {"kan": ["cuda-libtorch-tf32"]}


@pytest.mark.parametrize("fault", ["kill -SEGV $$", "exec sleep 600"])
def test_a_cluster_kernel_that_crashes_or_hangs_gives_way_to_the_graphed_one(lab, fault):
    checker = f"case $1 in *cluster*) {fault};; esac; echo sound"
    job = start(lab, *ONE_RUN, *BRIEF, "--set=run.deadline_seconds=15", checker=checker)
    (calls,) = calls_of(job)
    # MCL reads 6 inputs and AC 10, and each shape is checked once.
    assert job.stderr.count("going on with cuda-graphed-tf32") == 2
    assert calls["tf32_products"] > 0
    assert not calls["cluster_kernels"]
    assert grus_of(lab) == {"kan": ["cuda-graphed-tf32"]}


def test_a_layer_too_large_for_a_cluster_takes_the_graphed_gru_beside_it(lab):
    flags = ["--methods", "kan,srk", "--sequences", "1", "--tasks", "2", *BRIEF]
    calls_of(start(lab, *flags, "--set", "srk.hidden=513"))
    assert grus_of(lab) == {"kan": ["cuda-cluster-fp16"], "srk": ["cuda-graphed-tf32"]}


def calls_of_a_step(lab, method, ranks):
    """From two runs of one epoch on 48 reviews, of which one takes 12 steps more in each phase."""
    found = []
    for size in [2, 4]:
        flags = ["--methods", method, "--sequences", "1", "--tasks", "1"]
        flags += ["--out", f"{method}-{size}-{ranks}"]
        flags += ["--group-size", max(ranks, 1), "--set", f"train.batch_size={size}", *BRIEF]
        found.append(calls_of(start(lab, *flags, ranks=ranks, gpus=2))[0])
    return Counter({key: (found[0][key] - found[1][key]) / 12 for key in found[0]})


def test_a_step_makes_few_launches_copies_and_allocations_and_a_group_adds_no_wait(lab):
    for train in lab.folder.glob("data/*_train.tsv"):
        train.write_text("".join(train.read_text().splitlines(keepends=True)[:48]))
    waits = set()
    for ranks in [0, 2]:
        main = calls_of_a_step(lab, "kan-random", ranks)
        accessibility = calls_of_a_step(lab, "kan", ranks) - main
        for step, kernels, most in [(main, 2, 20), (accessibility, 3, 30)]:
            assert step["cluster_kernels"] == kernels
            assert step["operations"] + step["allocations"] <= most
            assert step["sums"] == (1 if ranks else 0)
            waits.add(step["waits"])
    assert len(waits) == 1


def test_two_ranks_on_two_gpus_make_the_same_sums_for_every_method(lab):
    flags = ["--methods", METHODS, "--sequences", "1", "--tasks", "2", "--group-size", "2", *BRIEF]
    # 49 leaves one rank with an empty shard of the last batch.
    flags += ["--set", "train.batch_size=49"]
    first, second = calls_of(start(lab, *flags, ranks=2, gpus=2))
    assert first["sums"] > 40
    assert first["hash_of_sums"] == second["hash_of_sums"]


def test_eight_ranks_share_four_gpus(lab):
    job = start(lab, *BRIEF, "--tasks", "2", "--sequences", "4", ranks=8, gpus=4)
    assert len(calls_of(job)) == 4
    start(lab, "--group-size", "2", "--out", "other", ranks=2).refuses("on the same GPU")


def test_a_killed_run_resumes(lab):
    flags = [*ONE_RUN, "--device", "cuda"]
    trainer = trainer_with(lab, "echo sound")
    killed = lab.spawn(*preloading(FAULT_SHIM), "KAN_FAULT=fsync:2:kill", trainer, *flags)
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


def test_the_encoder_makes_lawful_calls_on_two_gpus(shop):
    flags = [
        "--task",
        "book",
        "--train",
        shop.write("rows.csv", invent(40)),
        "--encoder",
        "encoder",
    ]
    job = start(shop.lab, "learn", "m.h5", *flags, ranks=2, gpus=2)
    # Nothing is computed here, so it gets as far as looking at the vectors.
    job.refuses("vectors are zero or not finite")
    assert "fused kernels failed their check" in job.stderr
    assert "(bf16, LibTorch)" in job.stderr


def test_a_server_makes_lawful_calls_from_all_its_workers_and_takes_up_a_new_model(shop):
    shop.learn("book", invent(40), "--device", "cpu")
    server = Server(shop.lab, "--threads", "3", start=partial(start, shop.lab))

    def ask_many():
        with ThreadPoolExecutor(6) as callers:
            bodies = [{"task": "book", "inputs": ["good1 so2"] * count} for count in range(1, 13)]
            return {status for status, _ in callers.map(partial(server.call, "/predict"), bodies)}

    assert ask_many() == {500}
    shop.learn("tool", invent(40, "tool"), "--device", "cpu")
    wait_for(lambda: "tool" in server.tasks())
    assert ask_many() == {500}
    server.job.process.terminate()
    (calls,) = calls_of(server.job)
    assert "vectors are zero or not finite" in server.job.stderr
    # Each model's check runs the fused form's first layer, and fails only on its numbers.
    assert server.job.stderr.count("a token's relative error is") == 2
    assert calls["our_kernels"] == 6


def test_a_model_on_word_vectors_is_served_on_the_cpu(lab):
    lab.learn("Baby", "--device", "cpu").ends_with(0)
    server = Server(lab, start=partial(start, lab))
    assert server.ask(task="Baby", inputs=["good1"])[0]["label"]
    assert "only a model with an encoder is served on one" in server.job.stderr


def test_adapting_makes_lawful_calls_and_the_same_sums_on_two_gpus(shop):
    flags = ["--adapt", "--encoder", "encoder", "--data", "data", "--steps", "2"]
    first, second = calls_of(start(shop.lab, "bench", *flags, ranks=2, gpus=2))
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
    assert "OK ] Gpu.EachEngineHasTheVectorsThatItWasOpenedWith" in job.stdout
