"""Seeded kills at random moments. Each must end with the unbroken run's numbers.

The full campaign: launch/exec.sh pytest tests/system/test_kills.py --kills 200
"""

import contextlib
import os
import random
import shutil
import signal

import pytest
from harness import EVERY_STEP, ONE_RUN, epochs, numbers, read_json, wait_for

# Ranks (0 for no launcher) and group size. The last has groups of two sizes.
LAYOUTS = [(0, 1), (2, 2), (2, 1), (3, 2)]
SAVE_STAGES = ["write", "fsync", "rename"]


def epochs_done(lab):
    total = 0
    for path in lab.out.glob("*/*/metrics.jsonl"):
        with contextlib.suppress(OSError):
            total += path.read_bytes().count(b"\n")
    return total


def kill_once(lab, flags, ranks, draw, inside_a_save, total_epochs):
    """Returns whether the job was killed; it may finish first."""
    if inside_a_save:
        job = lab.start(
            *flags, ranks=ranks, fault=f"{draw.choice(SAVE_STAGES)}:{draw.randint(1, 60)}:kill"
        )
    else:
        moment = draw.randint(epochs_done(lab), total_epochs)
        job = lab.start(*flags, ranks=ranks)
        wait_for(lambda: job.process.poll() is not None or len(job.ranks()) == ranks)
        victim = (
            job.ranks().get(draw.randrange(ranks), job.process.pid) if ranks else job.process.pid
        )
        wait_for(lambda: job.process.poll() is not None or epochs_done(lab) >= moment)
        if job.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
    assert job.wait() in (0, -signal.SIGKILL, 128 + signal.SIGKILL), job.stderr
    assert "damaged" not in job.stderr
    return job.wait() != 0


@pytest.mark.parametrize(("ranks", "group_size"), LAYOUTS)
def test_killed_jobs_end_with_the_unbroken_numbers(lab, request, ranks, group_size):
    flags = ["--group-size", group_size, *epochs(2), *EVERY_STEP]
    expected = lab.unbroken(*flags, ranks=ranks)
    total_epochs = sum(len(run[2]) for run in expected.values())
    draw = random.Random(10 * ranks + group_size)
    kills, wanted = 0, request.config.getoption("--kills") // len(LAYOUTS)
    while kills < wanted:
        for _ in range(min(3, wanted - kills)):
            if not kill_once(lab, flags, ranks, draw, kills % 2 == 0, total_epochs):
                break
            kills += 1
        lab.run(*flags, ranks=ranks)
        assert numbers(lab.out) == expected
        shutil.rmtree(lab.out)


def test_a_run_records_the_gru_of_an_epoch_that_it_did_not_finish(lab):
    flags = [*ONE_RUN, *EVERY_STEP]
    assert lab.start(*flags, fault="fsync:2:kill").wait() < 0
    lab.run(*flags, "--set", "run.gru=reference")
    (run,) = read_json(lab.out / "results.json")["runs"]
    assert len(run["grus"]) == 2
