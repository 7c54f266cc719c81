"""Packs what cluster/gpu-check.sh needs on a host with no network. Start it with bundle.sh."""

import argparse
import gzip
import hashlib
import io
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import h5py

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(sys.prefix).resolve()
LIMIT = 60 * 2**20
SOURCES = [
    *("CMakeLists.txt", "LICENSE", "README.md", "bench", "cluster", "cmake", "configs", "docs"),
    *("CHANGELOG.md", "examples", "include", "launch", "src", "starter", "tests"),
]

# The packages that we compile against, or whose programs and help files mpirun needs, by archive.
# The second holds what a site usually has its own of.
ARCHIVES = {
    "dependencies.tar.xz": {
        *("cereal", "cli11", "fmt", "gtest", "libhwy", "libiconv", "liblbfgs"),
        *("libutf8proc", "libzip", "nlohmann_json", "spdlog", "tomlplusplus", "xxhash", "zlib"),
        *("eigen", "uchardet"),
    },
    "mpi-hdf5.tar.xz": {"hdf5", "libpmix", "openmpi"},
}
# Our libraries need a newer runtime than the host's compiler may have. Without these names, which
# belong to the packages of conda's compiler, the linker would take the host's.
LINKER_NAMES = {"libstdc++.so": "libstdc++.so.6", "libgomp.so": "libgomp.so.1"}
PLAIN_FILES = re.compile(
    r"include/.*\.(h|hpp|inl)$|etc/|share/(openmpi|prte|pmix)/.*\.txt$"
    r"|include/eigen3/(Eigen/|unsupported/Eigen/(src/)?SpecialFunctions)|(lib|share)/cmake/(?!hdf5|libzip|uchardet|utf8proc)"
)
BINARIES = re.compile(
    r"bin/(mpirun|mpiexec|prte|prted|prterun|mpicxx|opal_wrapper)$"
    r"|lib/lib(fmt|gtest|gmock|hdf5\.|hwy|iconv|lbfgs|uchardet|utf8proc|zip|mpi\.|spdlog|xxhash|z\.)"
    r"[^/]*so[.0-9]*$"
)


class Member(NamedTuple):
    name: str
    content: bytes | str  # text is a symbolic link's target
    like: Path | None = None  # gives the permissions and the time


def with_link_targets(path: Path) -> Iterator[Path]:
    """Each under one spelling, whatever links or ".." lead to its folder."""
    path = path.parent.resolve() / path.name
    yield path
    if path.is_symlink():
        yield from with_link_targets(path.parent / path.readlink())


def libraries_needed_by(binary: Path) -> Iterator[Path]:
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    for found in map(Path, re.findall(r"=> (.+) \(0x", listing)):
        if found.resolve().is_relative_to(ENVIRONMENT):
            yield found


def files_of(packages: set[str]) -> set[Path]:
    files = set()
    for record in (ENVIRONMENT / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        for name in package["files"] if package["name"] in packages else []:
            if BINARIES.match(name):
                files |= {ENVIRONMENT / name, *libraries_needed_by(ENVIRONMENT / name)}
            elif PLAIN_FILES.match(name):
                files.add(ENVIRONMENT / name)
    return {target for path in files for target in with_link_targets(path)}


def cld2_files() -> set[Path]:
    """No package owns them, since launch/cld2.sh builds them."""
    return {ENVIRONMENT / "lib/libcld2.a", *(ENVIRONMENT / "include/cld2").rglob("*.h")}


def pack(archive: Path, members: Iterable[Member]) -> None:
    """Only plain files and symbolic links, each once: hard links and repeats fail to unpack."""
    print(f"packing {archive.name}", file=sys.stderr)
    partial = archive.with_name(f"{archive.name}.{os.getpid()}.part")
    names = set()
    with tarfile.open(partial, "w:xz") as tar:
        for member in members:
            if member.name != os.path.normpath(member.name) or member.name in names:
                sys.exit(f"{member.name} would be packed twice")
            names.add(member.name)
            entry = tarfile.TarInfo(member.name)
            if member.like is not None:
                status = member.like.stat()
                entry.mode, entry.mtime = status.st_mode & 0o777, int(status.st_mtime)
            if isinstance(member.content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, member.content
                tar.addfile(entry)
            else:
                entry.size = len(member.content)
                tar.addfile(entry, io.BytesIO(member.content))
    partial.rename(archive)


def sources() -> Iterator[Member]:
    for name in SOURCES:
        for path in sorted([ROOT / name, *(ROOT / name).rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                yield Member(f"source/{path.relative_to(ROOT)}", path.read_bytes(), path)


def dependencies(files: set[Path], scratch: Path) -> Iterator[Member]:
    for path in sorted(files):
        name = f"prefix/{path.relative_to(ENVIRONMENT)}"
        if path.is_symlink():
            yield Member(name, os.path.relpath(path.resolve(), path.parent))
            continue
        content = path.read_bytes()
        if content.startswith(b"\x7fELF"):
            subprocess.run(["strip", "--strip-debug", "-o", scratch / "stripped", path], check=True)
            content = (scratch / "stripped").read_bytes()
        yield Member(name, content, path)


def copy_dependencies(folder: Path, scratch: Path) -> None:
    """Packing them takes a minute, so the archives are kept with the environment."""
    kept = ENVIRONMENT / "bundles" / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:10]
    kept.mkdir(parents=True, exist_ok=True)
    packed: set[Path] = set()
    for archive, packages in ARCHIVES.items():
        files = (files_of(packages) | cld2_files()) - packed
        packed |= files
        links = [
            Member(f"prefix/lib/{name}", target)
            for name, target in LINKER_NAMES.items()
            if ENVIRONMENT / "lib" / target in files
        ]
        if not (kept / archive).exists():
            pack(kept / archive, itertools.chain(dependencies(files, scratch), links))
        shutil.copy(kept / archive, folder)


def data(folder: Path, vectors: Path, scratch: Path) -> Iterator[Member]:
    """The reviews, and the vectors of words that occur five times or more, to two decimals."""
    counts: Counter[str] = Counter()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        text = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
        yield Member(f"data/reviews/{name.removesuffix('.gz')}", text)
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
    yield Member("data/vectors.txt", "".join(lines).encode())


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
    for script in ["cluster/gpu-check.sh", "launch/mpi.sh"]:
        shutil.copy(ROOT / script, folder)
    pack(folder / "source.tar.xz", sources())
    with tempfile.TemporaryDirectory() as scratch:
        copy_dependencies(folder, Path(scratch))
        if arguments.data:
            pack(folder / "data.tar.xz", data(arguments.data, arguments.vectors, Path(scratch)))
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(f"{folder}: {size / 2**20:.1f} MiB. On the GPU host, run {folder}/gpu-check.sh")
    if size >= LIMIT:
        sys.exit("that is over 60 MiB; leave out the data, and give it to gpu-check.sh directly")


if __name__ == "__main__":
    main()
