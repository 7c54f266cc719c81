"""Times kan_dist predict and kan::Model on stored models."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def predict(command: list[str], texts: Path, output: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with texts.open() as given, output.open("w") as answers:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=given, stdout=answers)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def measure(model: str, task: str, texts: Path, scratch: Path) -> dict[str, float]:
    command = ["kan_dist", "predict", model, "--task", task, "--probabilities"]
    (scratch / "one.txt").write_text("It broke in a week.\n")
    start, memory = predict(command, scratch / "one.txt", scratch / "answers")
    figures = {"First answer, ms": 1000 * start, "Its peak MB": memory}
    for threads in "12":
        seconds, _ = predict([*command, "--threads", threads], texts, scratch / "answers")
        rate = texts.read_bytes().count(b"\n") / (seconds - start)
        figures[f"Reviews/s, --threads {threads}"] = rate
    for threads in "12":
        own_rate = subprocess.check_output(["callers", model, task, texts, threads])
        figures[f"Reviews/s, {threads} calling kan::Model"] = float(own_rate)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--task", required=True)
    parser.add_argument("--texts", type=Path, required=True, help="a review a line")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    for model in given.models:
        with tempfile.TemporaryDirectory() as scratch:
            rounds = [
                measure(model, given.task, given.texts, Path(scratch)) for _ in range(given.rounds)
            ]
        print(model)
        for name in rounds[0]:
            print(f"  {name:34}{statistics.median(one[name] for one in rounds):8,.0f}")


if __name__ == "__main__":
    main()
