"""Runs the commands that the README and the docs show."""

import json
import os
import re
import shlex
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import installed_apps
from support.installation import build_by_pkg_config, install, mpi_wrapper, printed_by, require_fortran
from support.python_programs import printed_by_python
from support.running import needs_open_mpi, needs_two_cores

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
LIBRARIES = ROOT / "docs/libraries.md"
PEAK_IN_SQUARE = 0.0736713  # Of u with -Δu = 1 and u = 0 at the walls, from its Fourier series.

# Lines and columns that depend on the CPU, its counters, the working folder or the timings.
INCIDENTAL = re.compile(
    r"^(?:note|energy|  \(rest\)|  [A-Z]|/|job/transpose).*|^.*, measured$|PAPI_\w+|\w*counters=\S+",
    re.MULTILINE,
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language, but):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if page != but and blocks(page, language)], ids=lambda page: page.name
    )


def stand_in_for_slurm():
    """So that a dry run never asks this machine's."""
    folder = Path("slurm").absolute()
    folder.mkdir()
    for name, script in {
        "sinfo": "seq -f 'all* n%g far 2 64' 64",
        "scontrol": "",
        "srun": "echo pmix",
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return str(folder)


def run_commands(page):
    """`sh` blocks run in order, after each file is saved under the name in its first line. `bash` blocks are
    the tests themselves, long studies, and what needs a cluster or another MPI."""
    for block in blocks(page, "(?:toml|text)"):
        if name := re.match(r"[#!] (\w+\.\w+)", block):
            Path(name[1]).write_text(block)
    Path("scripts").symlink_to(ROOT / "scripts")
    environment = Launcher().environment(2, 1)
    environment["PATH"] = os.pathsep.join(
        [os.environ["ROOFBEAM_BIN"], str(ROOT / ".venv/bin"), stand_in_for_slurm(), os.environ["PATH"]]
    )
    script = "".join(blocks(page, "sh")).replace("~/", f"{Path.cwd()}/")
    if page.name == "building.md":
        script = f"cd {shlex.quote(str(ROOT))}\n{script}"
    done = subprocess.run(
        ["bash", "-ec", script], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def outline(output):
    """The label of each line, the headings of each table, and the names of all `name=value` fields."""
    # The size of the caches decides whether the FFT's passes along z and y are one region.
    output = re.sub(r"(forward|backward)_\w+", r"\1", INCIDENTAL.sub("", output))
    parts = []
    for line in filter(str.strip, output.splitlines()):
        if line.startswith("region"):
            parts.append(" ".join(line.split()))
        elif label := re.match(r" {0,4}[^\s\d]+", line):
            parts.append(label[0])
        parts += re.findall(r"\w+=", line)
    return [part for part, _ in groupby(parts)]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@needs_open_mpi
@needs_two_cores
@pytest.mark.resources
@pages_with("sh", but=TUTORIAL)
def test_commands_work(page):
    run_commands(page)
    if page.name == "README.md":
        report = Path("roofbeam-demo/report.html").read_text()
        assert all(f'id="{app}"' in report for app in installed_apps())


@needs_open_mpi
@needs_two_cores
@pytest.mark.resources
def test_the_tutorial_shows_what_its_commands_print():
    assert outline(run_commands(TUTORIAL)) == outline("".join(blocks(TUTORIAL, "text")))


@pytest.mark.resources
@pages_with("cpp", but=LIBRARIES)
def test_the_examples_in_cpp_compile(page):
    build = Path(os.environ["ROOFBEAM_BIN"]).parent
    commands = json.loads((build / "compile_commands.json").read_text())
    command = next(each["command"] for each in commands if "roofbeam-combi.dir" in each["command"])
    Path("examples.cpp").write_text("".join(blocks(page, "cpp")))
    words = [*shlex.split(command.partition(" -o ")[0]), "-fsyntax-only", "examples.cpp"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("manual"))


def saved_example(page, language, name):
    (block,) = blocks(page, language)
    Path(name).write_text(block)
    return Path(name).absolute()


@pytest.mark.resources
@pytest.mark.parametrize(
    ("language", "name", "wrapper", "options", "answer"),
    [
        ("cpp", "example.cpp", "mpicxx", ["-std=c++20"], PEAK_IN_SQUARE),
        ("c", "example.c", "mpicc", [], 3 / 2),
        ("fortran", "example.f90", "mpif90", [], PEAK_IN_SQUARE),
    ],
)
def test_the_libraries_compiled_examples_are_right(prefix, language, name, wrapper, options, answer):
    if language == "fortran":
        require_fortran(prefix)
    source = saved_example(LIBRARIES, language, name)
    program = build_by_pkg_config(prefix, mpi_wrapper(wrapper), source, ".", *options)
    for ranks in (None, 2):
        assert float(printed_by(ranks, program).split()[-1]) == pytest.approx(answer, rel=2e-3)


@pytest.mark.resources
def test_the_examples_in_python_run(prefix):
    printed_by_python(saved_example(ROOT / "README.md", "python", "readme.py"), path=prefix / "python")
    printed = printed_by_python(saved_example(LIBRARIES, "python", "example.py"), path=prefix / "python")
    assert float(printed) == pytest.approx(PEAK_IN_SQUARE / 2, rel=2e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
