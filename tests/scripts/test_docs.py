"""Runs the commands that the README and the docs show."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import APPS
from support.running import needs_open_mpi, needs_two_cores

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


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


@needs_open_mpi
@needs_two_cores
@pytest.mark.resources
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands_work(page):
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
    if page.name == "README.md":
        report = Path("roofbeam-demo/report.html").read_text()
        assert all(f'id="{app}"' in report for app in APPS)


@pytest.mark.resources
def test_the_examples_in_cpp_compile():
    build = Path(os.environ["ROOFBEAM_BIN"]).parent
    commands = json.loads((build / "compile_commands.json").read_text())
    command = next(each["command"] for each in commands if "roofbeam-combi.dir" in each["command"])
    Path("examples.cpp").write_text("".join(block for page in PAGES for block in blocks(page, "cpp")))
    words = [*shlex.split(command.partition(" -o ")[0]), "-fsyntax-only", "examples.cpp"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists()
