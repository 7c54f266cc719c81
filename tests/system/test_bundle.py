"""cluster/gpu-check.sh, with scripts for its programs. .ci/hosts builds a real bundle."""

import re
import shutil
import subprocess
import sys
import tarfile

import pytest
from harness import ROOT, process_state, wait_for

PROGRAMS = {
    "cmake": "",
    "ninja": "",
    "kan_dist": "",
    "mpirun": 'echo "[  PASSED  ] 1 test."',
    "neural_tests": 'echo "[  PASSED  ] 1 test."',
    "compute-sanitizer": 'echo "$@"',
    "python3": f'[ "$2" != tarfile ] || exec {sys.executable} "$@"; echo 1',
}
CHECKS = ["parity", "commands", "nccl", "resume", "sanitizer"]
STAGES = ["build", *CHECKS, "bench", "experiment", "encoder", "adapt"]


@pytest.fixture
def check(lab):
    bundle, programs = lab.folder / "bundle", lab.folder / "programs"
    for folder in [bundle, programs]:
        folder.mkdir()
    for script in ["cluster/gpu-check.sh", "launch/mpi.sh"]:
        shutil.copy(ROOT / script, bundle)
    with tarfile.open(bundle / "dependencies.tar.xz", "w:xz") as archive:
        archive.add(lab.folder / "data", "data")

    def started(*arguments, seconds=540, **bodies):
        for name, body in (PROGRAMS | bodies).items():
            (programs / name).write_text(f"#!/bin/sh\n{body}\n")
            (programs / name).chmod(0o755)
        env = {"PATH": f"{programs}:/usr/bin:/bin", "KAN_TURN_SECONDS": str(seconds)}
        return lab.spawn(bundle / "gpu-check.sh", *arguments, env=env)

    return started


def verdicts(job):
    return dict(re.findall(r"^(\w+) +(passed|FAILED|skipped|unfinished|not run)", job.stdout, re.M))


def test_it_goes_on_after_a_failure_and_ends_with_a_table(lab, check):
    subprocess.run(["git", "init", "--quiet", lab.folder], check=True)
    job = check(neural_tests='case $1 in *GpuKernel*) exit 1;; esac; echo "[  PASSED  ] 1 test."')
    assert verdicts(job.ends_with(1)) == dict.fromkeys(STAGES, "passed") | {"parity": "FAILED"}
    assert re.findall(r"gpu-check: (\w+), on", job.stderr) == STAGES
    assert "--kernel-name" not in job.stdout
    assert "gpu-check" not in lab.spawn("git", "status", "--porcelain").ends_with(0).stdout

    again = check("parity").ends_with(0)
    assert re.findall(r"gpu-check: (\w+), on", again.stderr) == ["parity"]
    assert (
        verdicts(check("parity", neural_tests="echo '[  SKIPPED ]'").ends_with(1))["parity"]
        == "FAILED"
    )


def test_the_checks_run_side_by_side_and_have_ended_before_anything_is_timed(check):
    # Each of the three waits until all have begun.
    meeting = """touch begun-$$; until [ "$(ls begun-* | wc -l)" = 3 ]; do sleep 0.05; done
    touch ended-$$; echo '[  PASSED  ] 1 test.'"""
    job = check(neural_tests=meeting, kan_dist='[ "$(ls ended-* | wc -l)" = 3 ]')
    assert verdicts(job.ends_with(0)) == dict.fromkeys(STAGES, "passed")
    assert re.search(r"^The experiment: \d+ s", job.stdout, re.M)


def test_the_limit_holds_for_the_whole_call_and_the_next_goes_on(lab, check):
    hanging = "trap '' TERM USR1; echo $$ >>hanging; exec sleep 600"
    check("build").ends_with(0)
    job = check(seconds=24, kan_dist=hanging, mpirun=hanging, neural_tests=hanging)
    found = verdicts(job.ends_with(75, seconds=90))
    wait_for(lambda: not any(map(process_state, (lab.folder / "hanging").read_text().split())))
    failed = dict.fromkeys(["parity", "commands", "nccl", "resume", "bench"], "FAILED")
    assert {stage: one for stage, one in found.items() if one == "FAILED"} == failed
    assert verdicts(check().ends_with(1)) == dict.fromkeys(STAGES, "passed") | failed


def test_a_failed_build_ends_the_call_and_a_new_bundle_is_unpacked_and_checked_again(lab, check):
    assert verdicts(check(ninja="exit 1").ends_with(1))["bench"] == "not run"
    check().ends_with(0)
    with tarfile.open(lab.folder / "bundle/source.tar.xz", "w:xz") as archive:
        archive.add(lab.folder / "kan.toml", "source/new")
    assert re.findall(r"gpu-check: (\w+), on", check().ends_with(0).stderr) == STAGES
    assert (lab.folder / "gpu-check/source/new").exists()
    assert "holds other files" in check("--work", "data").ends_with(2).stderr
