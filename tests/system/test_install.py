"""The package and a fresh clone, each used away from the checkout."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import KAN_DIST, ONE_RUN, ROOT, json_lines, require, snapshot

BUILD = Path(KAN_DIST).parents[1]
BARE = ["env", "-i", "PATH=/usr/bin:/bin"]


def test_the_package_trains_predicts_and_links(lab):
    lab.spawn("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "package").ends_with(0)
    with tarfile.open(next(lab.folder.glob("package/*.tar.gz"))) as package:
        package.extractall(lab.folder / "any where", filter="data")
    (prefix,) = (lab.folder / "any where").iterdir()
    assert [path.name for path in prefix.glob("include/**/*.hpp")] == ["model.hpp"]

    program = [*BARE, f"KAN_CACHE={lab.folder}/cache", prefix / "bin/kan_dist"]
    paper = prefix / "share/kan_dist/configs/paper.toml"
    lab.spawn(*program, "--config", paper, "--config", "kan.toml", *ONE_RUN).ends_with(0)
    lab.spawn(*program, "export", "out/kan/0/model.h5", "-o", "m.h5").ends_with(0)
    text = "good1 good2\nbad1 so1\n"
    ours = json_lines(
        lab.spawn(*program, "predict", "m.h5", "--task", "Toys", text=text).ends_with(0).stdout
    )

    # With the system's compiler, if there is one: it may be older than ours.
    compiler = shutil.which("c++", path="/usr/bin") or shutil.which("g++")
    lab.spawn(
        "cmake",
        "-S",
        prefix / "share/kan_dist/examples/predict",
        "-B",
        "example",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-GNinja",
        f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}",
    ).ends_with(0)
    lab.spawn("cmake", "--build", "example").ends_with(0)
    example = [*BARE, "example/predict_example", "m.h5"]
    theirs = [
        line.split("\t")
        for line in lab.spawn(*example, "Toys", text=text).ends_with(0).stdout.splitlines()
    ]
    assert [(label, float(share)) for label, share in theirs] == [
        (line["label"], pytest.approx(line["probability"], abs=1e-5)) for line in ours
    ]
    assert "no text" in lab.spawn(*example, "Toys", text="N/A\n").ends_with(0).stdout
    assert "did you mean 'Toys'" in lab.spawn(*example, "Toy", text=text).ends_with(1).stderr

    # The batch scripts find the installed program, and build nothing.
    script = 'KAN_CLUSTER=$1; source "$1/job.sh"; prepare_job; mpirun -np 2 kan_dist --version'
    job = lab.spawn(
        *BARE, f"HOME={lab.folder}", "bash", "-ec", script, "-", prefix / "share/kan_dist/cluster"
    )
    assert job.ends_with(0).stdout.startswith("kan_dist ")
    assert os.access(prefix / "share/kan_dist/cluster/submit.sh", os.X_OK)


def test_a_clone_builds_trains_and_predicts(lab):
    require(
        (BUILD / "environment").exists() and (ROOT / ".git").exists(),
        "a checkout built by the launch scripts",
    )
    lab.spawn("git", "clone", snapshot(lab.folder).as_uri(), "clone").ends_with(0)

    cache = {
        "KAN_CACHE": os.environ.get("KAN_CACHE", ""),
        "KAN_BUILD_DIR": "",
        "KAN_BUILD": BUILD.name,
    }
    run = lab.folder / "clone/launch/run.sh"
    lab.run("embed", "vectors.txt", "-o", "v.h5")
    lab.spawn(run, "-np", "2", *ONE_RUN, "--vectors", "v.h5", env=cache).ends_with(0, seconds=800)
    job = lab.spawn(
        run, "predict", "out/kan/0/model.h5", "--task", "Toys", text="good1\n\n", env=cache
    )
    assert [line["id"] for line in json_lines(job.ends_with(0).stdout)] == [1, 2]
    lab.spawn(lab.folder / "clone/launch/install.sh", "prefix", env=cache).ends_with(0)
    assert (
        "Toys"
        in lab.spawn(*BARE, "prefix/bin/kan_dist", "inspect", "out/kan/0").ends_with(0).stdout
    )
