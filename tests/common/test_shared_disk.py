"""Output on a file system without locks or coherent caches, which may also fill up, and signals meanwhile."""

import errno
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import program
from support.running import assert_refused, load, run

pytestmark = pytest.mark.resources

MEBIBYTE = 2**20
ONCE = ["--repeat", 1, "--warmup", 0]
FIELD = ["--size", "67,71,73", *ONCE]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("disk") / "shared_disk.so"
    source = Path(__file__).parent.parent / "support/shared_disk.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", built, "-ldl"], check=True)
    return built


@pytest.fixture
def disk(library, monkeypatch):
    folder = Path("disk").absolute()
    folder.mkdir()
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.setenv("DISK_FOLDER", f"{folder}/")
    monkeypatch.setenv("DISK_LOG", str(folder.parent / "writes"))
    return folder


def assert_written_in_blocks(path):
    writes = np.loadtxt("writes", dtype=int, ndmin=2)
    writers, offsets, sizes = writes[writes[:, 1].argsort()].T
    assert [*offsets, path.stat().st_size] == [0, *(offsets + sizes)]
    assert not any(offsets % MEBIBYTE)
    assert len(set(writers)) > 1


@pytest.mark.parametrize(
    ("app", "options", "ranks", "grid"),
    [
        ("fft", "--rhs f.npy --bc dirichlet", 6, "--grid 2,3"),
        ("mg", "--rhs f.npy", 5, "--grid 1,1,5"),
        ("fmm", "--input points.npy --tolerance 1e-4", 3, ""),
    ],
)
def test_outputs_are_right_and_written_in_blocks(disk, app, options, ranks, grid):
    random = np.random.default_rng(3)
    np.save("f.npy", random.random((67, 71, 73)))
    np.save("points.npy", random.random((40_001, 4)))
    assert run(app, *options.split(), *ONCE, "--output", "alone.npy").returncode == 0
    done = run(app, *options.split(), *grid.split(), *ONCE, "--output", disk / "u.npy", ranks=ranks)
    assert done.returncode == 0, done.stderr
    expected = np.load("alone.npy")
    assert np.allclose(np.load(disk / "u.npy"), expected, rtol=0, atol=1e-4 * abs(expected).max())
    assert_written_in_blocks(disk / "u.npy")


def test_a_checkpoint_is_right_and_written_in_blocks(disk):
    nucleus = ["--states", 8, "--checkpoint", disk / "search", "--json", "record.json", *ONCE]
    assert run("ci", *nucleus, ranks=3).returncode == 0
    first = load("record.json")["result"]
    writes = np.loadtxt("writes", dtype=int, ndmin=2)
    assert not any(writes[:, 1] % MEBIBYTE)
    assert len(set(writes[:, 0])) > 1
    assert run("ci", *nucleus, ranks=2).returncode == 0
    resumed = load("record.json")["result"]
    assert resumed["lanczos"]["resumed_after"] > 0
    assert [state["energy"] for state in resumed["states"]] == pytest.approx(
        [state["energy"] for state in first["states"]], abs=1e-9
    )


@pytest.mark.parametrize("error", [errno.EINVAL, errno.EPROTO, 524])
def test_space_that_cannot_be_reserved_is_written_without(disk, monkeypatch, error):
    monkeypatch.setenv("DISK_ERRNO", str(error))
    assert run("fft", "--size", 8, "--output", disk / "u.npy", "--json", disk / "r.json").returncode == 0
    assert np.load(disk / "u.npy").max() == load(disk / "r.json")["result"]["max"]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(("room", "lost"), [(1000, "r.json"), (2 * MEBIBYTE, "u.npy")])
def test_the_answer_is_printed_when_the_disk_fills(disk, monkeypatch, ranks, room, lost):
    monkeypatch.setenv("DISK_ROOM", str(room))
    (disk / lost).write_text("earlier")
    done = run("fft", *FIELD, "--output", disk / "u.npy", "--json", disk / "r.json", ranks=ranks)
    assert_refused(done, f"{lost}': No space left", status=1)
    assert "max=" in done.stdout
    assert "The result was not written" in done.stdout
    assert (disk / lost).read_text() == "earlier"
    assert {path.name for path in disk.iterdir()} == {lost, "r.json"}


@pytest.mark.parametrize(
    ("name", "ranks"),
    [("TERM", None), ("INT", None), ("HUP", None), ("USR1", None), ("USR2", None), ("TERM", 3)],
)
def test_a_signal_leaves_no_draft(disk, monkeypatch, name, ranks):
    number = signal.Signals[f"SIG{name}"]
    monkeypatch.setenv("DISK_SIGNAL", str(number.value))
    monkeypatch.setenv("UCX_DEBUG_SIGNO", "0")  # MPICH's UCX would take SIGHUP for itself, and go on.
    (disk / "u.npy").write_text("earlier")
    done = run(
        "fft",
        *FIELD,
        "--output",
        disk / "u.npy",
        ranks=ranks,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert done.returncode != 0 if ranks else done.returncode == -number
    assert {path.name: path.read_text() for path in disk.iterdir()} == {"u.npy": "earlier"}


def test_a_launcher_that_is_ended_while_all_ranks_wait_for_the_disk_leaves_no_draft(disk, monkeypatch):
    monkeypatch.setenv("DISK_STALL", "stalled")
    launcher = Launcher()
    words = [program("fft"), *map(str, FIELD), f"--output={disk}/u.npy"]
    with subprocess.Popen(launcher.command_line(2, 1, words), env=launcher.environment(2, 1)) as process:
        while process.poll() is None and not Path("stalled").exists():
            time.sleep(0.05)
        time.sleep(0.3)
        process.terminate()
    assert Path("stalled").exists()
    assert not list(disk.glob(".*"))


def test_a_signal_that_nohup_ignores_stays_ignored(disk, monkeypatch):
    monkeypatch.setenv("DISK_SIGNAL", str(signal.SIGHUP.value))
    done = run(
        "fft",
        *FIELD,
        "--output",
        disk / "u.npy",
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert done.returncode == 0
    assert np.load(disk / "u.npy").shape == (67, 71, 73)
