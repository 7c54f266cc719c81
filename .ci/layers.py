"""Checks which folder of src includes which, who includes each library, and who names a flag."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include itself and those before it. A method's files whose names start with "train" are a
# layer of their own, "methods/train".
LAYERS = [
    *("core", "text", "data", "store", "kernels", "encoders", "model", "infer/layers", "methods"),
    *("infer", "comm", "train", "train/torch", "methods/train", "update", "analysis"),
    *("experiment", "apps"),
]
# The start of a library's header, and the starts of the paths that may include it.
LIBRARIES = {
    r"spdlog/|toml\+\+/|xxhash": r"core/",
    r"utf8proc": r"core/|text/|data/",
    r"sentencepiece": r"text/sentence_piece\.cpp",
    r"openssl/": r"text/sentence_piece\.cpp|encoders/pretrained/download\.cpp",
    r"curl/": r"encoders/pretrained/download\.cpp",
    r"dnnl|omp\.h": r"kernels/cpu/onednn\.cpp",
    r"Eigen/": r"methods/analytic/",
    r"zlib|zip\.h|iconv|uchardet": r"data/|apps/readers/",
    r"archive\.h|expat|arrow/|parquet/": r"apps/readers/",
    r"hdf5": r"store/",
    r"hwy/": r"kernels/cpu/",
    r"cuda|cublas": r"kernels/cuda/|train/torch/cuda/",
    r"mpi\.h": r"comm/mpi\.cpp",
    r"nccl": r"comm/nccl_calls\.cpp",
    r"ATen/|c10/|torch/": r"train/torch/|methods/\w+/train|analysis/domains/train",
    r"svm\.h|lbfgs": r"analysis/",
    r"boost/": r"experiment/",
    r"nlohmann/": r"data/formats/|encoders/pretrained/|model/json|train/checkpoint\.cpp"
    r"|experiment/|apps/",
    r"CLI/": r"apps/cli/",
    r"httplib|prometheus/": r"apps/server/",
    r"nanobind/": r"apps/python/",
}
# Another program's flag may be named, and "--" may be a dash or a name in CSS.
FLAG = re.compile(r'"[^"]*(?<![\w({;-])--(?!mpi=)[a-z]{2,}(?![\w-]*:)')


def layer_of(path: str) -> int:
    if path.startswith("methods/") and Path(path).name.startswith("train"):
        return LAYERS.index("methods/train")
    holders = [layer for layer in LAYERS if path.startswith(f"{layer}/")]
    return LAYERS.index(max(holders, key=len)) if holders else len(LAYERS)


def faults_in(path: str, line: str) -> Iterator[str]:
    own = re.match(r'#include "(?!kan/)(.+)"', line)
    if own and layer_of(own[1]) > layer_of(path):
        yield f"{own[1]} is in a later layer"
    for header, users in LIBRARIES.items():
        if re.match(f"#include <({header})", line) and not re.match(users, path):
            yield f"only {users} may include that library"
    if not path.startswith("apps/") and FLAG.search(line):
        yield "name the setting in backticks, and leave flags to apps"


def faults_under(root: Path) -> Iterator[str]:
    for file in sorted((root / "src").rglob("*.[ch]*")):
        path = file.relative_to(root / "src").as_posix()
        if layer_of(path) == len(LAYERS):
            yield f"src/{path}: its folder is no layer"
        for number, line in enumerate(file.read_text().splitlines(), start=1):
            yield from (f"src/{path}:{number}: {fault}" for fault in faults_in(path, line))
    for header in (root / "include").rglob("*.hpp"):
        if header != root / "include/kan/model.hpp":
            yield f"{header}: include holds only what is installed"


if __name__ == "__main__":
    sys.exit("\n".join(faults_under(Path(sys.argv[1]))) or None)
