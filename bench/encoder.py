"""Runs kan_dist's encoder beside its peers, on the same reviews and cores, and on one rank and two.

Start it with launch/bench.sh encoder. Other flags, such as --data, go to kan_dist.
Each rate is the median over the rounds; each ratio is the median of the rounds' ratios.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from compare import BENCH, print_table, run

RATE = "encode_tokens_per_s"
OURS = "kan_dist, int8"
PEERS = {
    "onnxruntime": "ONNX Runtime, int8",
    "ctranslate2": "CTranslate2, int8",
    "sentence-transformers": "sentence-transformers, fp32",
}


def beside_peers(ours: list[str], encoder: str, sample: Path, threads: int, rounds: int) -> None:
    script = [sys.executable, str(Path(__file__).with_name("encoder_peer.py"))]
    shared = [f"--encoder={encoder}", f"--threads={threads}"]
    commands = {OURS: [*ours, f"--threads={threads}", f"--export-batches={sample}"]}
    commands |= {name: [*script, peer, str(sample), *shared] for peer, name in PEERS.items()}
    rates: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            figures = run(command, threads)
            rates[name].append(figures[RATE])
            if "batch_tokens" in figures:  # later rounds need only its best size
                command.append(f"--batch-tokens={figures['batch_tokens']}")
    rows = []
    for name, own in rates.items():
        ratios = [one / other for one, other in zip(rates[OURS], own, strict=True)]
        rows.append([name, f"{median(own):,.0f}", f"{median(ratios):.2f}"])
    print_table([f"On {threads} of the cores", "Tokens a second", "kan_dist's ratio"], rows)


def on_two_ranks(ours: list[str], rounds: int) -> None:
    alone = [*ours, "--threads=1"]
    pair = ["mpirun", "-np", "2", "--bind-to", "none", *alone]
    ratios = [run(pair, 2)[RATE] / run(alone, 1)[RATE] for _ in range(rounds)]
    print(f"Two ranks against one: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--encoder", default="intfloat/e5-base-v2")
    parser.add_argument("--steps", default="6", help="of 16 reviews each")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, nargs="*", default=[1, 2])
    given, flags = parser.parse_known_args()
    ours = [*BENCH, f"--encoder={given.encoder}", f"--steps={given.steps}", *flags]
    with tempfile.TemporaryDirectory() as scratch:
        for threads in given.cores:
            beside_peers(ours, given.encoder, Path(scratch) / "sample.json", threads, given.rounds)
    on_two_ranks(ours, given.rounds)


if __name__ == "__main__":
    main()
