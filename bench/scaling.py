"""How a run's time and memory grow with ten times the reviews, and with ten times their length.

Start it with launch/bench.sh scaling. It trains KAN at full width on random words.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

WORDS = [f"w{index}" for index in range(2000)]


def train(folder: Path, reviews: int, length: int) -> tuple[float, float]:
    """The seconds and peak megabytes of one epoch of each phase."""
    draw = random.Random(0)
    data = folder / f"{reviews}x{length}"
    data.mkdir()
    rows = (f"{' '.join(draw.choices(WORDS, k=length))}\t{row % 2}\n" for row in range(reviews))
    (data / "task.tsv").write_text("".join(rows))
    settings = ["train.max_epochs=1", f"train.max_tokens={length}", "run.device=cpu"]
    command = ["kan_dist", f"--data={data}", f"--vectors={folder / 'vectors.h5'}", "--sequences=1"]
    command += [f"--out={data}.out", *(f"--set={setting}" for setting in settings)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(command)}")
    (run,) = json.loads(Path(f"{data}.out/results.json").read_text())["runs"]
    return run["seconds"]["total"], usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        draw = random.Random(0)
        text = "".join(
            f"{word} {' '.join(f'{draw.gauss(0, 0.3):.3f}' for _ in range(300))}\n"
            for word in WORDS
        )
        (folder / "vectors.txt").write_text(text)
        embed = ["kan_dist", "embed", f"{folder}/vectors.txt", "-o", f"{folder}/vectors.h5"]
        subprocess.run(embed, stdout=subprocess.DEVNULL, check=True)

        shapes = [(640, 100), (6400, 100), (640, 1000)]
        figures = [train(folder, reviews, length) for reviews, length in shapes]
    print("| Reviews | Tokens each | Seconds | Ratio | Peak MB | Ratio |\n" + "| --- " * 6 + "|")
    for (reviews, length), (seconds, peak) in zip(shapes, figures, strict=True):
        time_ratio, memory_ratio = seconds / figures[0][0], peak / figures[0][1]
        cells = f"{seconds:.1f} | {time_ratio:.1f} | {peak:.0f} | {memory_ratio:.1f}"
        print(f"| {reviews} | {length} | {cells} |")


if __name__ == "__main__":
    main()
