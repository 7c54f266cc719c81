"""scikit-build-core, with the launch scripts' compiler and libraries, fetched if missing."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "prepare_metadata_for_build_wheel",
]

ROOT = Path(__file__).resolve().parents[1]
ACTIVATE = """source "$1/launch/common.sh"; activate_front
export ENVIRONMENT BUILD_DIR CMAKE_BUILD_PARALLEL_LEVEL=$(build_jobs); env -0"""


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    listing = subprocess.check_output(["bash", "-euc", ACTIVATE, "-", ROOT], text=True)
    os.environ.update(entry.partition("=")[::2] for entry in listing.split("\0") if entry)
    for name in ["CXXFLAGS", "CPPFLAGS", "LDFLAGS"]:
        os.environ.pop(name, None)
    tools = Path(os.environ["ENVIRONMENT"])
    os.environ |= {"CC": str(tools / "bin/gcc"), "CXX": str(tools / "bin/g++")}
    settings = {
        "build-dir": str(
            Path(os.environ["BUILD_DIR"]).with_name(f"wheel-{tools.name}-{{cache_tag}}")
        ),
        "cmake.define.CMAKE_PREFIX_PATH": str(tools),
        "cmake.define.CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "cmake.define.KAN_TOOLS": str(tools),
    }
    wheel = build.build_wheel(
        wheel_directory, settings | (config_settings or {}), metadata_directory
    )
    # launch/vendor.py has checked that no library needs a newer glibc.
    tag = f"--platform-tag=manylinux_2_28_{platform.machine()}"
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", tag, wheel]
    return subprocess.check_output(retag, cwd=wheel_directory, text=True).strip()
