"""Installs the build, and compiles and runs programs against it as its users do."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher

BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent


def cached(name):
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found and found[1]


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder):
    """It is moved afterwards, so nothing may remember where it was put."""
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first", "--component", "roofbeam")
    return (folder / "first").rename(folder / "my prefix")


def require_fortran(prefix):
    if not (prefix / "include/roofbeam/fortran").exists():
        pytest.skip("built without Fortran")


def mpi_wrapper(name):
    """Of the build's MPI, as mpicc.mpich is beside mpicxx.mpich."""
    return re.sub(r"mpi(cxx|c\+\+|CC)(?=[^/]*$)", name, cached("MPI_CXX_COMPILER"))


def build_by_cmake(prefix, source, folder, *options):
    compiler = f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}"
    output_of("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", compiler, *options)
    output_of("cmake", "--build", folder, "--parallel", 2)
    return Path(folder).absolute()


def build_by_pkg_config(prefix, compiler, source, folder, *options):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "roofbeam", env=environment))
    output_of(compiler, source, *flags, *options, "-o", source.stem, cwd=folder)
    return Path(folder, source.stem).absolute()


def launch(ranks, *command):
    """Without ranks, there is no launcher."""
    if (ranks or 1) > int(os.environ.get("ROOFBEAM_MOST_RANKS", "12")):
        pytest.skip("too many ranks for this build")
    launcher, words = Launcher(), list(map(str, command))
    return subprocess.run(
        launcher.command_line(ranks, 1, words) if ranks else words,
        env=launcher.environment(ranks or 1, 1),
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def printed_by(ranks, *command):
    done = launch(ranks, *command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
