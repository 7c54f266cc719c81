"""Sets kan_dist bench, for one run and for many on a card, beside peer.py. For gpu-check.sh."""

import json
import sys
from pathlib import Path


def main() -> None:
    one, many, peer = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    print(f"Real tokens a second on {one['device']}\n")
    print(f"| Measure | PyTorch | 1 run | Ratio | {many['runs_per_rank']} runs | Ratio |")
    print("| --- " * 6 + "|")
    for measure in ("mcl", "ac", "predict"):
        best = max(form[measure] for form in peer.values())
        ours = (figures[f"{measure}_tokens_per_s"] for figures in (one, many))
        cells = " | ".join(f"{speed:,.0f} | {speed / best:.1f}" for speed in ours)
        print(f"| {measure} | {best:,.0f} | {cells} |")


if __name__ == "__main__":
    main()
