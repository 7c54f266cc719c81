"""Packs what cluster/gpu-check.sh needs on a host with no network. Start it with bundle.sh."""

import argparse
import gzip
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(sys.prefix)
LIMIT = 60 * 2**20
SOURCES = [
    *("CMakeLists.txt", "LICENSE", "README.md", "bench", "cluster", "cmake", "configs", "docs"),
    *("examples", "include", "launch", "src", "tests"),
]

# Packages that we compile against, or whose programs and help files mpirun needs.
PACKAGES = {
    *("cli11", "fmt", "gtest", "hdf5", "libhwy", "libpmix", "libutf8proc", "libzip"),
    *("nlohmann_json", "openmpi", "spdlog", "tomlplusplus", "xxhash", "zlib"),
    *("libboost-headers", "libiconv", "liblbfgs", "libsvm"),
}
PLAIN_FILES = re.compile(
    r"include/(?!boost/(?!math/)).*\.(h|hpp|inl)$|etc/|share/(openmpi|prte|pmix)/.*\.txt$"
    r"|(lib|share)/cmake/(?!hdf5|libzip|utf8proc)"
)
BINARIES = re.compile(
    r"bin/(mpirun|mpiexec|prte|prted|prterun|mpicxx|opal_wrapper)$"
    r"|lib/lib(fmt|gtest|gmock|hdf5\.|hwy|iconv|lbfgs|utf8proc|zip|mpi\.|spdlog|svm|xxhash|z\.)"
    r"[^/]*so[.0-9]*$"
)


def with_link_targets(path: Path) -> Iterator[Path]:
    yield path
    if path.is_symlink():
        yield from with_link_targets(path.parent / path.readlink())


def libraries_needed_by(binary: Path) -> Iterator[Path]:
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    for found in map(Path, re.findall(r"=> (.+) \(0x", listing)):
        if found.is_relative_to(ENVIRONMENT):
            yield found.parent.resolve() / found.name


def dependency_files() -> set[Path]:
    files = set()
    for record in (ENVIRONMENT / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        for name in package["files"] if package["name"] in PACKAGES else []:
            if BINARIES.match(name):
                files |= {ENVIRONMENT / name, *libraries_needed_by(ENVIRONMENT / name)}
            elif PLAIN_FILES.match(name):
                files.add(ENVIRONMENT / name)
    return {target for path in files for target in with_link_targets(path)}


def pack(archive: Path, members: Iterable[tuple[str, Path | bytes]]) -> None:
    print(f"packing {archive}", file=sys.stderr)
    with tarfile.open(archive, "w:xz") as tar:
        for name, content in members:
            if isinstance(content, Path):
                tar.add(content, name)
            else:
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))


def dependencies(scratch: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(dependency_files()):
        content = path
        if not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF":
            content = scratch / "stripped"
            subprocess.run(["strip", "--strip-debug", "-o", content, path], check=True)
        yield f"prefix/{path.relative_to(ENVIRONMENT)}", content


def data(folder: Path, vectors: Path, scratch: Path) -> Iterator[tuple[str, bytes]]:
    """The reviews, and the vectors of words that occur five times or more, to two decimals."""
    counts: Counter[str] = Counter()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        text = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
        yield f"data/reviews/{name.removesuffix('.gz')}", text
        for token, count in Counter(text.decode(errors="replace").lower().split()).items():
            counts.update(dict.fromkeys({token, *re.findall(r"n't|'\w+|\w+|\W", token)}, count))

    if not h5py.is_hdf5(vectors):
        subprocess.run(
            ["kan_dist", "embed", vectors, "-o", scratch / "all.h5"], stdout=sys.stderr, check=True
        )
        vectors = scratch / "all.h5"
    lines = []
    with h5py.File(vectors) as file:
        letters, starts, values = file["letters"][()].tobytes(), file["starts"][()], file["vectors"]
        for row in range(len(values)):
            word = letters[starts[row] : starts[row + 1]].decode(errors="replace")
            if counts[word] >= 5:
                lines.append(
                    f"{word} {' '.join(f'{value:.2f}' for value in values[row].tolist())}\n"
                )
    yield "data/vectors.txt", "".join(lines).encode()


def main() -> None:
    parser = argparse.ArgumentParser(prog="cluster/bundle.sh", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, help="a folder of tasks")
    parser.add_argument("--vectors", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder
    if (arguments.data is None) != (arguments.vectors is None):
        parser.error("give both --data and --vectors, or neither")
    if arguments.data and not (arguments.data.is_dir() and arguments.vectors.is_file()):
        parser.error("--data must name a folder, and --vectors a file")
    if folder.exists() and any(folder.iterdir()):
        parser.error(f"{folder} is not empty; name a new folder")

    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "cluster/gpu-check.sh", folder)
    pack(folder / "source.tar.xz", ((f"source/{name}", ROOT / name) for name in SOURCES))
    with tempfile.TemporaryDirectory() as scratch:
        pack(folder / "dependencies.tar.xz", dependencies(Path(scratch)))
        if arguments.data:
            pack(folder / "data.tar.xz", data(arguments.data, arguments.vectors, Path(scratch)))
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(f"{folder}: {size / 2**20:.1f} MiB. On the GPU host, run {folder}/gpu-check.sh")
    if size >= LIMIT:
        sys.exit("that is over 60 MiB; leave out the data, and give it to gpu-check.sh directly")


if __name__ == "__main__":
    main()
