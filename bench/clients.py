"""Times each command on an analytic model of one client, and on one of a thousand.

The clients are the given model's, over and over, so each draws on nearly all the others.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from compare import print_table
from serving import predict as timed


def measure(origin: str, count: int, rows: str, scratch: Path) -> dict[str, str]:
    model, text, output = str(scratch / f"{count}.h5"), scratch / "one.txt", scratch / "output"
    subprocess.run(["crowd", origin, str(count), model], check=True)
    text.write_text("It broke in a week.\n")
    figures = {"The file": f"{Path(model).stat().st_size / 1e6:,.0f} MB"}
    for name, repeats, flags in [
        ("predict", 5, ["--task", "000000"]),
        ("learn", 1, ["--task", "new", "--train", rows]),
        ("refresh", 1, []),
    ]:
        runs = sorted(
            timed(["kan_dist", name, model, *flags], text, output) for _ in range(repeats)
        )
        seconds, memory = runs[repeats // 2]
        figures[f"`{name}`"] = f"{seconds:.2f} s, {memory:,.0f} MB"
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--train", required=True, help="the new client's reviews")
    parser.add_argument("--clients", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        one, many = (
            measure(given.model, n, given.train, Path(scratch)) for n in (1, given.clients)
        )
    rows = [[name, one[name], many[name]] for name in one]
    print_table(["", "1 client", f"{given.clients:,} clients"], rows)


if __name__ == "__main__":
    main()
