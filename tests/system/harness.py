"""Starts kan_dist as a user would, and reads what it leaves behind."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
KAN_DIST = shutil.which("kan_dist")
FAULT_SHIM = Path(KAN_DIST).with_name("libfault_shim.so")
BEST_RECIPE = {
    "model.hidden": 64,
    "train.batch_size": 32,
    "train.learning_rate": 0.003,
    "train.dropout": 0.15,
    "train.patience": 2,
    "train.max_epochs": 3,
    "train.max_tokens": 400,
    "train.tail_tokens": 160,
}
ONE_RUN = ["--methods", "kan", "--sequences", "1"]
EVERY_STEP = ["--set", "run.checkpoint_seconds=0"]


def write_corpus(folder):
    """Three tiny tasks, their vectors and a kan.toml that trains on them."""
    draw = random.Random(0)
    words = {
        f"{kind}{i}": sign for kind, sign in [("good", 1), ("bad", -1), ("so", 0)] for i in range(8)
    }
    (folder / "vectors.txt").write_text(
        "".join(
            f"{word} {' '.join(f'{draw.gauss(0.3 * sign, 1):.3f}' for _ in range(6))}\n"
            for word, sign in words.items()
        )
    )
    (folder / "data").mkdir()
    for task in ["Baby", "Books", "Toys"]:
        for split, rows in [("train", 50), ("dev", 20), ("test", 20)]:
            lines = []
            for label in [1, -1] * (rows // 2):
                allowed = [word for word, sign in words.items() if sign != -label]
                lines.append(f"{' '.join(draw.choices(allowed, k=draw.randint(5, 12)))}\t{label}\n")
            (folder / "data" / f"{task}_{split}.tsv").write_text("".join(lines))
    (folder / "kan.toml").write_text(
        'data = { dir = "data", vectors = "vectors.txt" }\n'
        'experiment = { methods = ["kan", "ncl"], sequences = 2, out = "out" }\n'
        "model.hidden = 10\n"
        "train = { batch_size = 8, max_epochs = 3, learning_rate = 0.01 }\n"
        'run = { threads = 1, device = "cpu" }\n'
    )


def require(condition, what):
    """Skips where something is lacking, except in CI, which must run everything."""
    if not condition:
        (pytest.fail if os.environ.get("KAN_REQUIRE_CLUSTER") else pytest.skip)(f"needs {what}")


def snapshot(folder):
    """A repository of the working tree, so that what has not been committed is tested too."""
    git = ["git", "--git-dir", folder / "origin.git", "--work-tree", ROOT]
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in [["init"], ["add", "--all"], [*identity, "commit", "--message", "Snapshot"]]:
        subprocess.run([*git, *command], cwd=ROOT, check=True, capture_output=True)
    return folder / "origin.git"


def wait_for(condition, seconds=90, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return value


def process_state(pid):
    """The kernel's letter for it, or None once it is gone."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return None
    return None if state == "Z" else state


def descendants(pid):
    found = []
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                found += [int(child), *descendants(child)]
    return found


class Job:
    """A running command whose output goes to files, so that it never blocks on a pipe."""

    def __init__(self, command, folder, name, text="", **options):
        self.streams = [folder / f"{name}.stdout", folder / f"{name}.stderr"]
        (folder / f"{name}.stdin").write_text(text)
        with (
            (folder / f"{name}.stdin").open() as stdin,
            self.streams[0].open("w") as stdout,
            self.streams[1].open("w") as stderr,
        ):
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                **options,
            )

    @property
    def stdout(self):
        return self.streams[0].read_text()

    @property
    def stderr(self):
        return self.streams[1].read_text()

    @property
    def errors(self):
        return [line for line in self.stderr.splitlines() if "error: " in line]

    def ranks(self):
        """Process ids by rank."""
        found = {}
        for pid in descendants(self.process.pid):
            with contextlib.suppress(OSError):
                for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                    if entry.startswith(b"OMPI_COMM_WORLD_RANK="):
                        found[int(entry.partition(b"=")[2])] = pid
        return found

    def wait(self, seconds=180):
        return self.process.wait(timeout=seconds)

    def ends_with(self, status, seconds=180):
        assert self.wait(seconds) == status, self.stderr
        return self

    def refuses(self, *parts, status=2):
        """It fails with one message that holds all of `parts`."""
        self.ends_with(status)
        assert len(self.errors) == 1, self.stderr
        for part in parts:
            assert part in self.errors[0]
        return self

    def end(self):
        if self.process.poll() is None:
            for pid in [*descendants(self.process.pid), self.process.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.process.wait()


class Lab:
    """A working folder with the tiny corpus, and the jobs started in it."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.jobs = []
        write_corpus(folder)

    def spawn(self, *command, env=None, **options):
        env = {**os.environ, "KAN_CACHE": str(self.folder / "cache"), **(env or {})}
        command = [str(word) for word in command]
        self.jobs.append(Job(command, self.folder, f"job{len(self.jobs)}", env=env, **options))
        return self.jobs[-1]

    def start(self, *arguments, ranks=0, fault=None, **options):
        launcher = ["mpirun", "-np", ranks] if ranks else []
        shim = ["env", f"LD_PRELOAD={FAULT_SHIM}", f"KAN_FAULT={fault}"] if fault else []
        return self.spawn(*launcher, *shim, KAN_DIST, *arguments, **options)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).ends_with(0)

    def learn(self, task, *flags, model="m.h5", config=True, **options):
        files = [f"--{split}=data/{task}_{split}.tsv" for split in ["train", "dev", "test"]]
        settings = ["--config", "kan.toml"] if config else []
        return self.start("learn", model, "--task", task, *files, *settings, *flags, **options)

    def model(self, *tasks):
        for task in tasks:
            self.learn(task).ends_with(0)
        return self.folder / "m.h5"

    def predict(self, model, task, *flags, text="good1 so2 good3\nbad4 so5\nso6\n"):
        return json_lines(self.run("predict", model, "--task", task, *flags, text=text).stdout)

    def unbroken(self, *arguments, **options):
        self.run(*arguments, "--out", "unbroken", **options)
        return numbers(self.folder / "unbroken")

    def wait_for_checkpoints(self, count=1):
        wait_for(lambda: len(list(self.out.glob("*/*/checkpoint.previous.h5"))) >= count)

    def close(self):
        for job in self.jobs:
            job.end()


def epochs(count):
    """Flags for a run that lasts long enough to be disturbed, and saves often."""
    settings = [
        f"train.max_epochs={count}",
        f"train.patience={count}",
        "run.checkpoint_seconds=0.02",
    ]
    return [f"--set={setting}" for setting in settings]


def read_json(path):
    return json.loads(path.read_text())


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def tensors(model):
    """The bytes of each of a model's tensors."""
    with h5py.File(model) as file:
        group, paths = file["tensors"], []
        group.visit(paths.append)
        return {
            path: bytes(group[path][...].data) for path in paths if hasattr(group[path], "shape")
        }


def numbers(out):
    """All that a finished experiment computed, by run: its model's bytes, epochs and accuracies."""
    found = {}
    for run in read_json(out / "results.json")["runs"]:
        name = f"{run['method']}/{run['sequence']}"
        assert name not in found
        lines = (out / name / "metrics.jsonl").read_text().splitlines()
        history = [{**json.loads(line), "seconds": None} for line in lines]
        found[name] = (
            run["order"],
            run["accuracy"],
            history,
            (out / name / "model.h5").read_bytes(),
        )
    return found


def require_hub(job):
    require(job.wait(600) == 0 or "cannot reach" not in job.stderr, "the Hugging Face hub")
    return job.ends_with(0)
