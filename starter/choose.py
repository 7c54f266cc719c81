"""Prints the reviews to adapt an encoder to: mostly those that a model is least sure of."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

# The first rows of a shuffled file are typical ones, whose vectors the anchor should hold too.
TYPICAL, LEAST_SURE = 1600, 8400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path, help="JSON Lines, shuffled")
    given = parser.parse_args()
    lines = given.file.read_bytes().splitlines(keepends=True)
    command = ["kan_dist", "predict", given.model, "--format", "json"]
    answers = map(json.loads, subprocess.check_output(command, input=b"".join(lines)).splitlines())
    sureness = [answer["probability"] if answer["label"] else 1 for answer in answers]
    rows = range(len(lines))
    hardest = sorted(rows[TYPICAL:], key=sureness.__getitem__)[:LEAST_SURE]
    sys.stdout.buffer.writelines(lines[row] for row in sorted([*rows[:TYPICAL], *hardest]))


if __name__ == "__main__":
    main()
