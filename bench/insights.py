"""Times kan_dist insights beside predict on the same reviews, and gives its peak memory.

Start it with launch/bench.sh insights --texts FILE. Other flags go to both commands.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from compare import print_table
from serving import predict as measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--texts", type=Path, required=True, help="a review a line")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--rounds", type=int, default=3)
    given, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        output, texts = Path(scratch, "output"), str(given.texts)
        commands = {
            "predict": [given.model, texts],
            "insights": [texts, "--model", given.model, "-o", f"{scratch}/page.html"],
        }
        rounds = [
            {
                name: measure(["kan_dist", name, *own, *flags], given.texts, output)
                for name, own in commands.items()
            }
            for _ in range(given.rounds)
        ]
    rows = [
        [
            name,
            f"{median(found[name][0] for found in rounds):.1f}",
            f"{median(found[name][0] / found['predict'][0] for found in rounds):.2f}",
            f"{max(found[name][1] for found in rounds):.0f}",
        ]
        for name in commands
    ]
    print_table(["Command", "Seconds", "Against predict", "Peak MB"], rows)


if __name__ == "__main__":
    main()
