"""Runs kan_dist's encoder beside its peers, on the same reviews and cores, and on one rank and two.

Start it with launch/bench.sh encoder. Other flags, such as --data, go to kan_dist.
Each rate is the median over the rounds; each ratio is the median of the rounds' ratios.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

from compare import BENCH, print_table, run

RATE = "encode_tokens_per_s"
OURS = "kan_dist, int8"
PROCESSORS = ("own", "avx512", "avx2")
PEERS = {
    "onnxruntime": "ONNX Runtime, int8",
    "ctranslate2": "CTranslate2, int8",
    "sentence-transformers": "sentence-transformers, fp32",
}


def held_to(processor: str) -> list[str]:
    """What starts a command so that it sees an older processor."""
    if processor == "own":
        return []
    library = Path(shutil.which("kan_dist") or "").with_name("libolder_processor.so")
    if not library.exists():
        sys.exit(f"{library} is missing; start this with launch/bench.sh encoder")
    return ["env", f"LD_PRELOAD={library}", f"KAN_PROCESSOR={processor}"]


def beside_peers(
    ours: list[str], given: argparse.Namespace, sample: Path, threads: int, processor: str
) -> None:
    script = [sys.executable, str(Path(__file__).with_name("encoder_peer.py"))]
    shared = [f"--encoder={given.encoder}", f"--threads={threads}"]
    commands = {OURS: [*ours, f"--threads={threads}", f"--export-batches={sample}"]}
    commands |= {PEERS[peer]: [*script, peer, str(sample), *shared] for peer in given.peers}
    rates: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(given.rounds):
        for name, command in commands.items():
            figures = run([*held_to(processor), *command], threads)
            rates[name].append(figures[RATE])
            if "batch_tokens" in figures:  # later rounds need only its best size
                command.append(f"--batch-tokens={figures['batch_tokens']}")
    rows = []
    for name, own in rates.items():
        ratios = [one / other for one, other in zip(rates[OURS], own, strict=True)]
        rows.append([name, f"{median(own):,.0f}", f"{median(ratios):.2f}"])
    title = f"On {threads} of the cores" + ("" if processor == "own" else f", held to {processor}")
    print_table([title, "Tokens a second", "kan_dist's ratio"], rows)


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
    parser.add_argument("--processors", nargs="+", choices=PROCESSORS, default=["own"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    given, flags = parser.parse_known_args()
    ours = [*BENCH, f"--encoder={given.encoder}", f"--steps={given.steps}", *flags]
    with tempfile.TemporaryDirectory() as scratch:
        for processor, threads in product(given.processors, given.cores):
            beside_peers(ours, given, Path(scratch) / "sample.json", threads, processor)
    if "own" in given.processors:
        on_two_ranks(ours, given.rounds)


if __name__ == "__main__":
    main()
