"""Checks which folder of src includes which, who includes each library, and who names a flag."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TRAINER = r"(.*/)?(torch|mpi)/"
# The start of a library's header, and the paths that may include it.
LIBRARIES = {
    r"spdlog/|toml\+\+/|xxhash|hdf5": r"base/",
    r"utf8proc": r"base/|text/|tables/|encoder/tokenizers/",
    r"sentencepiece": r"encoder/tokenizers/sentence_piece\.cpp",
    r"openssl/": r"encoder/(tokenizers/sentence_piece|download)\.cpp",
    r"curl/": r"encoder/download\.cpp",
    r"dnnl|omp\.h": r"kernels/cpu/onednn\.cpp",
    r"(unsupported/)?Eigen/": r"clients/|experiment/statistics\.cpp",
    r"zlib|zip\.h|iconv|uchardet": r"tables/",
    r"archive\.h|expat|arrow/|parquet/": r"tables/readers/",
    r"hwy/": r"kernels/cpu/",
    r"cuda|cublas|nccl": r"(.*/)?cuda/",
    r"mpi\.h": r"comm/mpi/",
    r"ATen/|c10/|torch/": r"(.*/)?torch/",
    r"lbfgs": r"clients/minimise\.cpp",
    r"cld2/": r"text/language\.cpp",
    r"CLI/": r"apps/cli/",
    r"httplib|prometheus/": r"apps/server/",
    r"nanobind/": r"apps/python/",
}
# Another program's flag may be named, and "--" may be a dash or a name in CSS.
FLAG = re.compile(r'"[^"]*(?<![\w({;-])--(?!mpi=)[a-z]{2,}(?![\w-]*:)')


def folders_in_reach(build: str) -> dict[str, set[str]]:
    """For each top folder, those that its targets in src/CMakeLists.txt use, directly or not."""
    reach: dict[str, set[str]] = {}
    for folder, rest in re.findall(r"kan_library\((\w+)([^)]*)\)", build):
        uses = rest.partition("USES")[2].partition("HIDES")[0]
        used = (reach.get(name, set()) for name in re.findall(r"kan_([a-z]+)", uses))
        reach.setdefault(folder, {folder}).update(*used)
    return reach


def faults_in(path: str, line: str, reach: set[str]) -> Iterator[str]:
    if own := re.match(r'#include "(?!kan/)((\w+)/.+)"', line):
        if own[2] not in reach:
            yield f"its target does not use {own[2]}"
        if re.match(TRAINER, own[1]) and not re.match(TRAINER, path):
            yield f"only the trainer may include {own[1]}; call it through a TrainerPart"
    for header, users in LIBRARIES.items():
        if re.match(f"#include <({header})", line) and not re.match(users, path):
            yield f"only {users} may include that library"
    if not path.startswith("apps/") and FLAG.search(line):
        yield "name the setting in backticks, and leave flags to apps"


def faults_under(root: Path) -> Iterator[str]:
    reach = folders_in_reach((root / "src/CMakeLists.txt").read_text())
    for file in sorted((root / "src").rglob("*.[ch]*")):
        path = file.relative_to(root / "src").as_posix()
        own = reach.get(path.split("/")[0], set())
        if not own:
            yield f"src/{path}: its folder is no target"
        for number, line in enumerate(file.read_text().splitlines(), start=1):
            yield from (f"src/{path}:{number}: {fault}" for fault in faults_in(path, line, own))
    for header in (root / "include").rglob("*.hpp"):
        if header != root / "include/kan/model.hpp":
            yield f"{header}: include holds only what is installed"


if __name__ == "__main__":
    sys.exit("\n".join(faults_under(Path(sys.argv[1]))) or None)
