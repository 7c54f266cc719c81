"""Runs kan_dist bench beside PyTorch, on the same batches and cores, and prints Markdown tables.

Start it with launch/bench.sh. Other flags, such as --data and --vectors, go to kan_dist.
Each figure is the median over the rounds; each ratio is the median of the rounds' ratios.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

Figures = dict[str, Any]

MEASURES = {
    "mcl": "MCL step",
    "ac": "AC step",
    "predict": "Prediction, MCL validation",
    "ac_validation": "AC validation",
}
BENCH = ["kan_dist", "bench", "--json", "--device", "cpu"]
USEFUL_GFLOP_A_TOKEN = 2.7e-3
PEER_STEPS = 5  # PyTorch takes seconds over each


def physical_cores() -> list[int]:
    first_threads = {}
    for cpu in sorted(os.sched_getaffinity(0), reverse=True):
        first_threads[
            Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
        ] = cpu
    return sorted(first_threads.values())


def run(command: list[str], cores: int) -> Figures:
    allowed = physical_cores()[:cores]
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=False,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    if done.returncode != 0:
        sys.exit(done.returncode)
    figures: Figures = json.loads(done.stdout)
    return figures


def pytorch_round(flags: list[str], batches: Path) -> Figures:
    ours = [*BENCH, *flags]
    peer = [sys.executable, str(Path(__file__).with_name("peer.py")), str(batches)]
    figures = {}
    for threads in (1, 2):
        figures[f"ours {threads}"] = run(
            [*ours, f"--threads={threads}", f"--steps={PEER_STEPS}", f"--export-batches={batches}"],
            threads,
        )
        figures[f"peer {threads}"] = run([*peer, f"--threads={threads}"], threads)
    return figures


def layouts_round(flags: list[str]) -> Figures:
    ours = [*BENCH, *flags, "--threads=1", "--steps=8"]
    figures = {"1 rank": run(ours, 1)}
    for name, size in [("2 ranks", 2), ("2 groups", 1)]:
        figures[name] = run(
            ["mpirun", "-np", "2", "--bind-to", "none", *ours, f"--group-size={size}"], 2
        )
    return figures


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


class Report:
    def __init__(self, rounds: list[Figures]) -> None:
        self.rounds = rounds

    def show(self, form: str, figure: Callable[[Figures], float]) -> str:
        return format(median(map(figure, self.rounds)), form)

    def against_pytorch(self, measure: str, threads: int) -> list[str]:
        def ours(figures: Figures) -> float:
            return float(figures[f"ours {threads}"][f"{measure}_tokens_per_s"])

        peer = f"peer {threads}"
        return [
            MEASURES[measure],
            str(threads),
            self.show(",.0f", ours),
            self.show(",.0f", lambda r: r[peer]["padded"][measure]),
            self.show(",.0f", lambda r: r[peer]["packed"][measure]),
            self.show(".1f", lambda r: ours(r) / max(form[measure] for form in r[peer].values())),
        ]

    def against_sgemm(self, measure: str, threads: int) -> list[str]:
        ours = f"ours {threads}"

        def useful(figures: Figures) -> float:
            return USEFUL_GFLOP_A_TOKEN * float(figures[ours][f"{measure}_tokens_per_s"])

        return [
            "half closed" if measure == "mcl" else "all open",
            str(threads),
            self.show(".0f", useful),
            self.show(".0f", lambda r: r[ours]["sgemm_gflops"]),
            self.show(".0%", lambda r: useful(r) / r[ours]["sgemm_gflops"]),
        ]

    def scaling(self, layout: str, measure: str) -> str:
        key = f"{measure}_tokens_per_s"
        ratios = [figures[layout][key] / figures["1 rank"][key] for figures in self.rounds]
        return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"

    def print_pytorch(self) -> None:
        first = self.rounds[0]["ours 1"]
        data = "synthetic" if first["synthetic"] else "real"
        print(
            f"Real tokens a second on {first['device']}, {data} data, {len(self.rounds)} rounds.\n"
        )
        print_table(
            [
                "Measure",
                "Threads",
                "kan_dist",
                "PyTorch padded",
                "PyTorch packed",
                "Ratio to the faster",
            ],
            [self.against_pytorch(measure, threads) for measure in MEASURES for threads in (1, 2)],
        )
        print_table(
            ["MCL's units", "Threads", "Useful GFLOP/s", "SGEMM GFLOP/s", "Share"],
            [
                self.against_sgemm(measure, threads)
                for measure in ("mcl", "ncl")
                for threads in (1, 2)
            ],
        )

    def print_layouts(self) -> None:
        print_table(
            ["Against 1 rank", "MCL", "AC"],
            [
                [layout, self.scaling(layout, "mcl"), self.scaling(layout, "ac")]
                for layout in ("2 ranks", "2 groups")
            ],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rounds", type=int, default=3, help="beside PyTorch; 0 skips it")
    parser.add_argument("--layout-rounds", type=int, default=7, help="of 1 and 2 ranks; 0 skips it")
    arguments, flags = parser.parse_known_args()
    if len(physical_cores()) < 2:
        parser.error("the comparison needs two cores")
    print("This takes about a quarter of an hour.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        if rounds := [
            pytorch_round(flags, Path(scratch) / "batches.json") for _ in range(arguments.rounds)
        ]:
            Report(rounds).print_pytorch()
    if rounds := [layouts_round(flags) for _ in range(arguments.layout_rounds)]:
        Report(rounds).print_layouts()


if __name__ == "__main__":
    main()
