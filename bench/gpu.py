"""Sets kan_dist bench, for one run and for many on a GPU, beside peer.py. For gpu-check.sh."""

import json
import sys
from pathlib import Path


def main() -> None:
    peer, *ours = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    measures = ("mcl", "ac", "predict")
    best = [max(form[measure] for form in peer.values()) for measure in measures]
    print("Real tokens a second, and their ratio to PyTorch's best\n")
    print(f"| Program | Runs at once | {' | '.join(measures)} |")
    print("| --- " * 5 + "|")
    for name, form in peer.items():
        print(f"| PyTorch, {name} | 1 | {' | '.join(f'{form[one]:,.0f}' for one in measures)} |")
    for figures in ours:
        speeds = (figures[f"{measure}_tokens_per_s"] for measure in measures)
        cells = (f"{own:,.0f} ({own / other:.1f})" for own, other in zip(speeds, best, strict=True))
        print(f"| {figures['gru']} | {figures['runs_per_rank']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
