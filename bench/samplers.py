"""The plain topic sampler beside tomotopy's, on one core each, over NAME/NAME.docs files.

tomotopy is not on conda-forge: pip install tomotopy==0.14.0, then
launch/exec.sh PYTHON bench/samplers.py --data DIR
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import tomotopy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sweeps", type=int, default=200)
    given = parser.parse_args()
    draws = seconds = 0.0
    for path in sorted(given.data.glob("*/*.docs")):
        model = tomotopy.LDAModel(k=15, alpha=1, eta=0.1, seed=0)
        model.optim_interval = 0
        for line in filter(str.strip, path.read_text().splitlines()):
            model.add_doc(line.split())
        model.train(0, workers=1)
        started = time.perf_counter()
        model.train(given.sweeps, workers=1)
        seconds += time.perf_counter() - started
        draws += model.num_words * given.sweeps

    settings = [f"--set=topics.sweeps={given.sweeps}", f"--set=topics.burn_in={given.sweeps // 10}"]
    with tempfile.TemporaryDirectory() as out:
        command = [
            "kan_dist",
            "topics",
            "--json",
            "--data",
            str(given.data),
            "--out",
            out,
            *settings,
        ]
        ours = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(json.dumps({**ours["tokens_per_s"], "tomotopy": draws / seconds}))


if __name__ == "__main__":
    main()
