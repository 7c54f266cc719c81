"""Runs clang-tidy on each group of C++ files that has not passed with its present text."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE_ROOTS = [Path("bench"), Path("include"), Path("src"), Path("tests")]


def with_headers(path: Path, found: set[Path]) -> set[Path]:
    if path not in found and path.is_file():
        found.add(path)
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            for root in [path.parent, Path(), *INCLUDE_ROOTS]:
                with_headers((root / name).resolve(), found)
    return found


def rules_of(source: Path) -> Path:
    return next(rules for folder in source.parents if (rules := folder / ".clang-tidy").exists())


def units(build: Path) -> dict[Path, Path]:
    """The build's groups, which share the cost of headers, and other sources, with their rules."""
    commands = json.loads((build / "compile_commands.json").read_text())
    sources = {path.resolve() for root in INCLUDE_ROOTS for path in root.rglob("*.cpp")}
    files = sorted({Path(entry["file"]) for entry in commands if "/Unity/" in entry["file"]})
    groups = {file: ours for file in files if (ours := sources & with_headers(file, set()))}
    groups |= {path: {path} for path in sorted(sources.difference(*groups.values()))}
    return {unit: rules_of(min(members)) for unit, members in groups.items()}


def main() -> None:
    build, toolchain, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    # Clang must read the standard library that GCC compiled with.
    (gcc,) = (path.parent for path in toolchain.glob("lib/gcc/*/*/crtbegin.o"))
    target = gcc.parent.name
    extra = [
        f"--target={target}",
        f"--gcc-install-dir={gcc}",
        f"--sysroot={toolchain / target}/sysroot",
        f"-idirafter{toolchain}/include",
        "-w",
    ]
    command = [
        "clang-tidy",
        "--quiet",
        "-p",
        str(build),
        *(f"--extra-arg={flag}" for flag in extra),
    ]
    # The environments' names are hashes of their pins.
    rules = f"{sys.prefix} {extra} {Path('.clang-tidy').read_text()}".encode()

    def passes(path: Path, own_rules: Path) -> bool:
        inputs = b"".join(file.read_bytes() for file in sorted(with_headers(path, set())))
        stamp = cache / hashlib.sha256(rules + own_rules.read_bytes() + inputs).hexdigest()
        if not stamp.exists():
            whole = [*command, f"--config-file={own_rules}", str(path)]
            done = subprocess.run(whole, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stdout + done.stderr, flush=True)
                return False
            stamp.touch()
        return True

    found = units(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(passes, found.keys(), found.values()))
    print(f"clang-tidy: {sum(outcomes)} of {len(outcomes)} units are clean")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
