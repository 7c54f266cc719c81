"""The command kan_dist, which is the program inside this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("bin") / "kan_dist"
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
