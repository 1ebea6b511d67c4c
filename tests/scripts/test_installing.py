"""Installed copies, and a project of someone else's that uses one."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher
from support.running import load
from support.studies import ROOT, assert_fits_schema

pytestmark = pytest.mark.resources
BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_another_project_measures_its_own_kernel_and_calls_a_solver():
    prefix = Path("my prefix").absolute()
    output_of("cmake", "--install", BUILD, "--prefix", prefix, "--component", "roofbeam")
    compiler = next(
        line
        for line in (BUILD / "CMakeCache.txt").read_text().splitlines()
        if line.startswith("CMAKE_CXX_COMPILER:")
    )
    output_of(
        "cmake",
        "-S",
        prefix / "share/roofbeam/examples/own-project",
        "-B",
        "own",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-D{compiler}",
    )
    output_of("cmake", "--build", "own", "--parallel", 2)
    launcher = Launcher()

    def launch(*words):
        return output_of(*launcher.command_line(2, 1, list(words)), env=launcher.environment(2, 1))

    launch("own/own-kernel", "--length=1001", "--json=record.json")
    record = load("record.json")
    assert_fits_schema(record, "record")
    assert (record["result"]["square"], record["job"]["flops"]) == (pytest.approx(500_500), 2002)
    printed = launch("own/call-solver")
    assert "solve_x" in printed
    assert float(printed.split()[-1]) < 1e-15


def assert_demo_runs(prefix):
    clean = {
        name: value for name, value in os.environ.items() if not name.startswith(("ROOFBEAM", "PYTHONPATH"))
    }
    report = Path(output_of(prefix / "bin/roofbeam", "demo", env=clean).splitlines()[-1]).read_text()
    assert all(f'id="{app}"' in report for app in ("fft", "mg", "fmm", "combi", "ci"))


@pytest.mark.slow
def test_the_demo_runs_from_a_clone_and_from_its_package_with_the_build_removed():
    output_of("git", "clone", ROOT.as_uri(), "clone")
    output_of("cmake", "--preset", "release", cwd="clone")
    output_of("cmake", "--build", "--preset", "release", "--parallel", os.cpu_count(), cwd="clone")
    output_of("cmake", "--install", "clone/build/release", "--prefix", Path("my prefix").absolute())
    output_of("cpack", cwd="clone/build/release")
    with tarfile.open(next(Path("clone/build/release").glob("roofbeam-*.tar.gz"))) as package:
        package.extractall("unpacked", filter="data")
    shutil.rmtree("clone")
    assert_demo_runs(Path("my prefix").absolute())
    # The second has only the first run of each mini-app left to make, and the probe.
    Path("roofbeam-demo/machine.json").unlink()
    for app in ("fft", "mg", "fmm", "combi", "ci"):
        min(Path("roofbeam-demo/runs").glob(f"{app}-*")).unlink()
    assert_demo_runs(next(Path("unpacked").absolute().iterdir()))
