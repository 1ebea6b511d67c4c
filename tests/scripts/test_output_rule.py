"""One rule for every output, of the compiled programs and of the `roofbeam` command alike."""

import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command.programs import find_program, installed_apps, program
from roofbeam_command.run_files import read_by, written_by
from support.running import assert_refused, load, roofbeam, run
from support.studies import ROOT, released_study

# Each command, the file that it writes, and one that it reads.
WRITERS = {
    "fft": ("roofbeam-fft --dry-run --machine a/machine.json --json out", "out", "a/machine.json"),
    "model": ("""roofbeam-model fit '{"folder": "a"}' out""", "out", "a/runs/mg-4-r1-t1-6af57cda47.json"),
    "compare": ("roofbeam compare a b --json out", "out", "b/machine.json"),
    "fit": ("roofbeam fit a", "a/fit.json", "a/sweep.json"),
    "export": ("roofbeam export a -o .", "mg.jsonl", "a/runs/fft-8-r1-t1-81833d6ba1.json"),
    "predict": ("roofbeam predict a --machine b/machine.json --json out -- fft", "out", "b/machine.json"),
    "choose": ("roofbeam choose a --error 0.1 --json out", "out", "a/study.toml"),
    "report": ("roofbeam report a", "a/report.html", "a/machine.json"),
    "project": ("roofbeam project a/machine.json -o .", "projection.html", "a/machine.json"),
    "probe": ("roofbeam probe --arguments='--hostfile a/points.csv' -o out", "out", "a/points.csv"),
    "sweep": ("roofbeam sweep a/study.toml -o new", "new/logs/probe.log", "a/points.csv"),
}
QUICK_WRITERS = ["fft", "model", "compare", "fit", "export"]


@pytest.fixture(autouse=True)
def studies(private_folder):
    for name in ("a", "b"):
        released_study(name)


def start(writer, **options):
    name, *words = shlex.split(WRITERS[writer][0])
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [Path(os.environ["ROOFBEAM_BIN"]) / name, *words]
    return subprocess.run(command, text=True, timeout=300, check=False, **streams)


def cleared_output(writer):
    output = Path(WRITERS[writer][1])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    return output


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_spared_under_any_name(writer, link):
    given = Path(WRITERS[writer][2]).absolute()
    before = given.read_bytes()
    link(cleared_output(writer), given)
    assert_refused(start(writer), " would ")
    assert given.read_bytes() == before


@pytest.mark.parametrize("writer", WRITERS)
def test_a_special_file_is_refused(writer):
    os.mkfifo(output := cleared_output(writer))
    assert_refused(start(writer), "not a regular file")
    assert output.is_fifo()


@pytest.mark.parametrize(
    ("writer", "stream"), [*((writer, "stdout") for writer in WRITERS), ("fft", "stderr"), ("fit", "stderr")]
)
def test_a_log_behind_a_standard_stream_is_kept(writer, stream):
    cleared_output(writer).symlink_to(f"/dev/{stream}")
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert start(writer, **{stream: log}).returncode == 2
    assert Path("log").read_text().startswith("earlier\n")


@pytest.mark.parametrize("writer", QUICK_WRITERS)
def test_a_log_behind_another_descriptor_is_kept(writer):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        cleared_output(writer).symlink_to(f"/dev/fd/{log.fileno()}")
        assert_refused(start(writer, pass_fds=[log.fileno()]), "not a regular file")
    assert Path("log").read_text() == "earlier\n"


@pytest.mark.parametrize("writer", QUICK_WRITERS)
def test_a_link_is_followed_and_permissions_are_kept(writer):
    (target := Path("target").absolute()).touch(0o640)
    (output := cleared_output(writer)).symlink_to(target)
    assert start(writer).returncode == 0
    assert output.is_symlink()
    assert target.read_text().startswith("{")
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("writer", ["fft", "compare", "fit", "export"])
def test_a_full_standard_output_is_a_failure(writer):
    with Path("/dev/full").open("w") as full:
        assert_refused(start(writer, stdout=full), "standard output", status=1)


def test_the_answer_is_printed_if_its_file_cannot_be_written():
    Path("out").write_text("earlier")
    done = start("compare", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert_refused(done, "cannot write 'out'", status=1)
    assert "geometric mean" in done.stdout
    assert Path("out").read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_leaves_no_draft(number):
    script = (
        f"import os, signal, sys; signal.signal({number.value}, signal.SIG_DFL); "
        f"os.fsync = lambda _: signal.raise_signal({number.value}); "
        "from roofbeam_command.__main__ import main; sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "compare", "a", "b", "--json", "out"],
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert_refused(done, "interrupted", status=130)
    assert sorted(path.name for path in Path().iterdir()) == ["a", "b"]


@pytest.mark.parametrize("name", ["f.npy", "run.toml", os.fsdecode(b"\xe9.npy")])
def test_the_files_of_a_predicted_run_are_spared(name):
    field = name if name.endswith(".npy") else "f.npy"
    np.save(field, np.ones((4, 4, 4)))
    Path("run.toml").write_bytes(os.fsencode(f"rhs = {field}"))
    before = Path(name).read_bytes()
    assert_refused(
        roofbeam("predict", "a", "--json", name, "--", "fft", "--config", "run.toml"), "write over"
    )
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    "command", ["compare a b --json a/runs/new.json", "export a -o a/runs", "compare a b --json new/"]
)
def test_nothing_is_written_among_the_runs_or_as_a_folder(command):
    before = sorted(Path().rglob("*"))
    assert roofbeam(*command.split()).returncode == 2
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    "command", ["compare a b --json a/points.csv", "predict a --json a/points.csv -- fft"]
)
def test_a_file_that_a_studys_runs_read_is_spared(command):
    before = Path("a/points.csv").read_bytes()
    assert_refused(roofbeam(*command.split()), "write over")
    assert Path("a/points.csv").read_bytes() == before


@pytest.mark.parametrize("output", ["study.toml", "k.npy", "new/machine.json"])
def test_no_run_of_a_study_writes_over_what_another_needs(output):
    np.save("k.npy", np.ones((4, 4, 4)))
    Path("study.toml").write_text(
        f'[[series]]\napp = "fft"\noptions = {{ size = 4, output = {json.dumps(output)} }}\n'
        '[[series]]\napp = "mg"\noptions = { size = 4, coefficient = "k.npy" }\n'
    )
    assert_refused(roofbeam("sweep", "study.toml", "-o", "new"), "write over")


@pytest.mark.parametrize("app", installed_apps())
def test_every_option_that_names_a_file_is_known(app):
    about = find_program(app).about
    options = re.findall(r"--([\w-]+) FILE", run(app, "--help").stdout)
    assert set(options) == {*read_by(about), *written_by(about), "json"}


def test_the_model_spares_a_machine_file():
    request = json.dumps({"machines": ["a/machine.json"]})
    done = subprocess.run(
        [program("model"), "project", request, "a/machine.json"], capture_output=True, text=True, check=False
    )
    assert_refused(done, "write over")
    assert "peak" in load("a/machine.json")
