"""The wheel and both packages, each used where the checkout and the cache cannot be seen."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from clients import TEXTS, invent
from harness import KAN_DIST, ONE_RUN, ROOT, json_lines, require, snapshot, wait_for

BUILD = Path(KAN_DIST).parents[1]
SCRIPTS = {"KAN_CACHE": os.environ.get("KAN_CACHE", ""), "KAN_BUILD": BUILD.name}
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
SLOW = 1500


@pytest.fixture(autouse=True)
def _built_by_the_scripts():
    require((BUILD / "environment").exists() and (ROOT / ".git").exists(), "the launch scripts")
    require(subprocess.run(["unshare", "-m", "true"], check=False).returncode == 0, "root")


def alone(lab, *command, **options):
    bare = ["env", "-i", "PATH=/usr/bin:/bin", f"HOME={lab.folder}"]
    bare += [
        f"{name}={value}"
        for name, value in os.environ.items()
        if "_MCA_" in name or "AS_ROOT" in name
    ]
    hidden = [ROOT, sys.prefix]
    return lab.spawn("unshare", "-m", "sh", "-c", HIDE, "-", *hidden, *bare, *command, **options)


def unpack(lab, kind):
    script = ROOT / "launch/install.sh"
    lab.spawn(script, "--package", "dist", kind, env=SCRIPTS).ends_with(0, SLOW)
    (archive,) = (lab.folder / "dist").iterdir()
    with tarfile.open(archive) as package:
        package.extractall(lab.folder / "any where", filter="data")
    archive.unlink()
    (prefix,) = (lab.folder / "any where").iterdir()
    return prefix


def check_program(shop, program):
    """It learns, answers and serves as the build's own does."""
    flags = ["--train", shop.write("rows.csv", invent(120)), "--encoder", "encoder"]
    alone(shop.lab, program, "learn", "own.h5", "--task", "book", *flags).ends_with(0)
    shop.stock("book")
    job = alone(shop.lab, program, "predict", "own.h5", "--probabilities", text=TEXTS)
    assert json_lines(job.ends_with(0).stdout) == shop.predict()
    assert "starter" in alone(shop.lab, program, "inspect", "starter").ends_with(0).stdout
    server = alone(shop.lab, program, "serve", "own.h5", "--port", "0")
    assert json.loads(wait_for(lambda: server.stdout))["url"].startswith("http://127.0.0.1:")


def test_the_small_package(shop):
    prefix = unpack(shop.lab, "small")
    check_program(shop, prefix / "bin/kan_dist")
    assert not list(prefix.rglob("libtorch*"))
    assert "onednn" in (prefix / "share/doc/kan_dist/licences/README").read_text()
    shop.lab.spawn(prefix / "bin/kan_dist", "train").refuses("full package", status=1)
    alone(shop.lab, "PMI_RANK=0", "PMI_SIZE=1", prefix / "bin/kan_dist", "--version").ends_with(0)

    require(shutil.which("c++", path="/usr/bin"), "the system's compiler")
    (source,) = prefix.glob("share/kan_dist/examples/predict/*.cpp")
    libraries = [*prefix.glob("lib*/libkan.so"), prefix / "lib/kan_dist/libstdc++.so.6"]
    flags = [f"-I{prefix}/include", *(f"-Wl,-rpath,{path.parent}" for path in libraries)]
    alone(shop.lab, "c++", "-std=c++17", source, *libraries, *flags).ends_with(0)
    assert (
        "positive" in alone(shop.lab, "./a.out", "own.h5", "book", text=TEXTS).ends_with(0).stdout
    )


def test_the_full_package(lab):
    prefix = unpack(lab, "full")
    mpirun = [prefix / "bin/mpirun", "-np", "2", prefix / "bin/kan_dist"]
    alone(lab, *mpirun, *ONE_RUN, "--set", "run.gru=reference").ends_with(0)
    job = alone(
        lab,
        prefix / "bin/kan_dist",
        "predict",
        "out/kan/0/model.h5",
        "--task",
        "Toys",
        text="good1\n",
    )
    assert json_lines(job.ends_with(0).stdout)[0]["task"] == "Toys"
    shutil.rmtree(prefix)


@pytest.fixture
def python(lab):
    """Of an empty environment, which outlives the cache."""
    system = shutil.which("python3", path="/usr/bin")
    require(system and list(Path("/usr/include").glob("python3*/Python.h")), "python3-dev")
    lab.spawn(system, "-m", "venv", "--without-pip", "venv").ends_with(0)
    return lab.folder / "venv/bin/python"


def pip_install(lab, python, *what):
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    lab.spawn(*pip, *what, env=SCRIPTS).ends_with(0, SLOW)


def test_the_wheel(shop, python):
    lab, env = shop.lab, SCRIPTS | {"KAN_PYTHON": str(python)}
    lab.spawn(ROOT / "launch/install.sh", "--wheel", "dist", env=env).ends_with(0, SLOW)
    (wheel,) = (lab.folder / "dist").iterdir()
    assert wheel.stat().st_size < 60e6
    assert "-manylinux_2_28_" in wheel.name
    pip_install(lab, python, wheel)
    check_program(shop, python.with_name("kan_dist"))

    pip_install(lab, python, "h5py==3.16.0", "pandas==3.*", "pytest==9.1.1", "scikit-learn==1.9.*")
    for folder in ["bench", "tests/python", "tests/system"]:
        shutil.copytree(ROOT / folder, lab.folder / "copy" / folder)
    path = f"PATH={python.parent}:/usr/bin:/bin"
    job = alone(lab, path, python, "-m", "pytest", "-q", "--tb=short", "copy/tests/python")
    assert job.wait(SLOW) == 0, job.stdout + job.stderr


def test_the_program_is_built_alone_and_its_other_parts_come_when_needed(shop):
    lab, front = shop.lab, BUILD.with_name("front")
    shop.stock("book")
    run, env = ROOT / "launch/run.sh", SCRIPTS | {"KAN_BUILD": "front"}
    job = lab.spawn(run, "predict", "m.h5", "--probabilities", text=TEXTS, env=env)
    assert json_lines(job.ends_with(0, SLOW).stdout) == shop.predict()
    tools = Path((front / "environment").read_text().splitlines()[0])
    assert not [*tools.glob("lib/libtorch*"), *tools.glob("lib/libarrow*"), *tools.glob("bin/mpi*")]
    assert not (front / "libexec/kan_dist/kan_dist").exists()

    shutil.rmtree(front / "libexec/kan_dist/readers")
    parquet = ROOT / "tests/fixtures/table.parquet"
    builder = SCRIPTS | {"KAN_BUILDER": str(ROOT / "launch/build-part.sh")}
    job = lab.spawn(front / "bin/kan_dist", "inspect", parquet, env=builder).ends_with(0, SLOW)
    assert job.stdout == lab.run("inspect", parquet).stdout

    lab.spawn(run, *ONE_RUN, env=env).ends_with(0, SLOW)
    assert (lab.out / "kan/0/model.h5").exists()


def test_pip_installs_from_git(shop, python):
    shop.stock("book")
    pip_install(shop.lab, python, f"git+{snapshot(shop.folder).as_uri()}")
    script = "import kan_dist; print(*kan_dist.Model('m.h5').predict(['good1 good2 book3']))"
    assert alone(shop.lab, python, "-c", script).ends_with(0).stdout == "positive\n"
