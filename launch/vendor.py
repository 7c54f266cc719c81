"""Copies into an installed tree the libraries that it takes from this Python's environment.

The tree then needs only the system's C library. launch/install.sh and the wheel's build start it.
"""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = Path(sys.prefix).resolve()
# What a library opens by name as it runs, which ldd cannot see.
OPENED_LATER = {
    "libmkl_core": ["libmkl_avx*.so.*", "libmkl_def.so.*", "libmkl_mc3.so.*", "libmkl_vml_*.so.*"],
    "libtorch_cuda": ["libcudnn_*.so.?", "libnvrtc*.so.*", "libtorch_cuda_linalg.so"],
}
OLDEST_GLIBC = 28
MPI_PROGRAMS = ["mpirun", "prte", "prted", "prterun"]
MPIRUN = """#!/bin/sh
# Open MPI must be told where it has moved to.
OPAL_PREFIX=$(dirname "$(dirname "$(readlink -f "$0")")")/libexec/mpi
export OPAL_PREFIX PRTE_PREFIX="$OPAL_PREFIX" PMIX_PREFIX="$OPAL_PREFIX"
export PMIX_MCA_pcompress_base_silence_warning=1
exec "$OPAL_PREFIX/bin/mpirun" "$@"
"""


def tool(name: str, *arguments: str | Path) -> None:
    subprocess.run([ENVIRONMENT / "bin" / name, *arguments], check=True)


def is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def needed_by(binaries: list[Path]) -> dict[str, Path]:
    env = {**os.environ, "LD_LIBRARY_PATH": str(ENVIRONMENT / "lib")}
    listing = subprocess.check_output(["ldd", *binaries], text=True, env=env)
    found = {name: Path(at).resolve() for name, at in re.findall(r"(\S+) => (.+) \(0x", listing)}
    return {name: path for name, path in found.items() if path.is_relative_to(ENVIRONMENT)}


def libraries_for(binaries: list[Path]) -> dict[str, Path]:
    found = needed_by(binaries)
    later = [
        path
        for name in found
        for pattern in OPENED_LATER.get(name.partition(".")[0], [])
        for path in (ENVIRONMENT / "lib").glob(pattern)
    ]
    return found | {path.name: path.resolve() for path in later} | needed_by([*binaries, *later])


def add_mpi(tree: Path) -> None:
    home = tree / "libexec/mpi"
    (home / "bin").mkdir(parents=True)
    for name in MPI_PROGRAMS:
        shutil.copy(ENVIRONMENT / "bin" / name, home / "bin")
    for name in ["openmpi", "pmix", "prte"]:
        shutil.copytree(ENVIRONMENT / "share" / name, home / "share" / name)
    (tree / "bin/mpirun").write_text(MPIRUN)
    (tree / "bin/mpirun").chmod(0o755)


def carry_readers(tree: Path) -> list[Path]:
    """The readers of rarer files have an environment of their own. Returns them and its copies."""
    readers = list((tree / "libexec/kan_dist/readers").glob("*"))
    if not readers:
        return []
    listing = subprocess.check_output(
        ["ldd", *readers], text=True, env={"PATH": os.environ["PATH"]}
    )
    found = {name: Path(at).resolve() for name, at in re.findall(r"(\S+) => (.+) \(0x", listing)}
    found = {name: path for name, path in found.items() if path.is_relative_to(ENVIRONMENT.parent)}
    home = readers[0].parent
    binaries = [*readers, *(Path(shutil.copy(path, home / name)) for name, path in found.items())]
    for binary in binaries:
        binary.chmod(0o755)
        strip(binary)
        tool("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", binary)
    copy_licences(set(found.values()), tree / "share/doc/kan_dist/licences/readers")
    return binaries


def binutil(name: str) -> str:
    compiler = ENVIRONMENT / "bin/gcc"
    return subprocess.check_output([compiler, f"-print-prog-name={name}"], text=True).strip()


def strip(binary: Path) -> None:
    tool(binutil("strip"), "--strip-unneeded", binary)


def require_old_glibc(binary: Path) -> None:
    """The wheel's tag and the manual promise that RHEL 8 can run it."""
    listing = subprocess.check_output([binutil("readelf"), "--version-info", binary], text=True)
    newest = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", listing)), default=0)
    if newest > OLDEST_GLIBC:
        sys.exit(f"{binary} needs glibc 2.{newest}; pin a build of it for 2.{OLDEST_GLIBC}")


def drop_unique_symbols(binary: Path) -> None:
    """The loader shares those among all copies of a library, and two libstdc++ must not."""
    data = bytearray(binary.read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3C)
    dynamic_symbols, unique, weak = 11, 10, 2
    for section in range(table, table + 64 * count, 64):
        kind, start, size = struct.unpack_from("<4xI16xQQ", data, section)
        for info in range(start + 4, start + size, 24) if kind == dynamic_symbols else []:
            if data[info] >> 4 == unique:
                data[info] = weak << 4 | data[info] & 15
    binary.write_bytes(data)


def copy_licences(libraries: set[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    prefixes = {
        ENVIRONMENT.parent / path.relative_to(ENVIRONMENT.parent).parts[0] for path in libraries
    }
    for record in sorted(one for prefix in prefixes for one in prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if not any(record.parents[1] / name in libraries for name in package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        texts = Path(package.get("link", {}).get("source", record)) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"], dirs_exist_ok=True)
    heading = (
        "The libraries that come with kan_dist are conda-forge's builds of these packages.\n\n"
    )
    (folder / "README").write_text(heading + "".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--mpi", action="store_true", help="add mpirun")
    parser.add_argument(
        "--private", action="store_true", help="rename them, for a process that has other copies"
    )
    given = parser.parse_args()
    if given.mpi:
        add_mpi(given.tree)
    readers = carry_readers(given.tree)
    binaries = [path for path in given.tree.rglob("*") if is_binary(path) and path not in readers]
    libraries = libraries_for(binaries)
    names = {name: f"kan-{name}" if given.private else name for name in libraries}
    home = given.tree / "lib/kan_dist"
    home.mkdir(parents=True)
    copies = [Path(shutil.copy(path, home / names[name])) for name, path in libraries.items()]
    renaming = [word for pair in names.items() for word in ("--replace-needed", *pair)]
    for binary in [*binaries, *copies]:
        binary.chmod(0o755)
        strip(binary)
        if given.private:
            drop_unique_symbols(binary)
            tool("patchelf", *renaming, binary)
        if given.private and binary in copies:
            tool("patchelf", "--set-soname", binary.name, binary)
        # Unlike a run path, this outranks LD_LIBRARY_PATH, which a site's modules set.
        place = f"$ORIGIN/{os.path.relpath(home, binary.parent)}"
        tool("patchelf", "--force-rpath", "--set-rpath", place, binary)
    for binary in [*binaries, *copies, *readers]:
        require_old_glibc(binary)
    licences = given.tree / "share/doc/kan_dist/licences"
    copy_licences(set(libraries.values()), licences)
    # CLD2 is linked statically, and is no package.
    shutil.copytree(ENVIRONMENT / "share/cld2", licences / "cld2", dirs_exist_ok=True)


if __name__ == "__main__":
    main()
