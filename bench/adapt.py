"""Times kan_dist adapt beside PyTorch with transformers on one core, and on one rank and two.

Start it with launch/bench.sh adapt. Other flags, such as --data, go to kan_dist.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from compare import BENCH, print_table, run

RATE = "adapt_tokens_per_s"


def side_by_side(command: list[str]) -> float:
    """What the host's two cores give when nothing is exchanged."""
    with ThreadPoolExecutor(2) as pool:
        return float(sum(pool.map(lambda _: run(command, 2)[RATE], range(2))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--encoder", default="intfloat/e5-base-v2")
    parser.add_argument("--steps", default="6")
    parser.add_argument("--rounds", type=int, default=3)
    given, flags = parser.parse_known_args()
    encoder = f"--encoder={given.encoder}"
    ours = [*BENCH, "--adapt", encoder, f"--steps={given.steps}", "--threads=1", *flags]
    peer = [sys.executable, str(Path(__file__).with_name("adapt_peer.py")), encoder]
    with tempfile.TemporaryDirectory() as scratch:
        batches = f"{scratch}/batches.json"
        commands = {
            "kan_dist": ([*ours, f"--export-batches={batches}"], 1),
            "PyTorch with transformers": ([*peer, batches], 1),
            "kan_dist, two ranks": (["mpirun", "-np", "2", "--bind-to", "none", *ours], 2),
        }
        rounds = [
            {name: run(command, cores)[RATE] for name, (command, cores) in commands.items()}
            | {"Two separate jobs of one rank": side_by_side(ours)}
            for _ in range(given.rounds)
        ]
    rows = [
        [
            name,
            f"{median(rates[name] for rates in rounds):,.0f}",
            f"{median(rates[name] / rates['kan_dist'] for rates in rounds):.2f}",
        ]
        for name in rounds[0]
    ]
    print_table(["One thread each", "Tokens a second", "Against one rank of kan_dist"], rows)


if __name__ == "__main__":
    main()
