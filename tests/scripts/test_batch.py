"""Studies through a batch system: a real Slurm, and a stand-in for PBS that runs each script at once."""

import os
import time
from pathlib import Path

import pytest

from roofbeam_command.errors import InputError
from roofbeam_command.launchers.choose import minutes
from support.running import assert_refused, load, needs_open_mpi, needs_two_cores, roofbeam
from support.slurm import needs_slurm, one_node_slurm
from support.studies import AWKWARD, Page, assert_fits_schema, records_in, toml_text

pytestmark = [needs_two_cores, needs_open_mpi]
SERIES = f"""
[[series]]
app = "fft"
label = {toml_text(AWKWARD)}
ranks = [1, 2]
options = {{ size = [16, 24] }}
"""
# This one fails only when it runs.
FAILING = '[[series]]\napp = "mg"\noptions = { size = 16, tolerance = 1e-18 }\n'
ENDLESS = '[[series]]\napp = "fft"\noptions = { size = 200, repeat = 1000000 }\n'
PBS = """#!/bin/bash
#PBS -N {{ name }} -l select={{ nodes }}:mpiprocs={{ ranks_per_node }},walltime={{ time_limit }}
{{ body }}
"""


def write_study(launcher, series=SERIES):
    Path("study.toml").write_text(f'[launcher]\nkind = "slurm"\nretries = 0\n{launcher}\n{series}')


def assert_all_stayed_text(folder):
    assert not list(Path().rglob("pwned"))
    page = Page(folder / "report.html")
    assert page.text.count(AWKWARD) > 2
    assert "script" not in page.tags


@pytest.mark.parametrize(
    ("text", "expected"), [(90, 90), ("1:01", 2), ("01:30:00", 90), ("2-3", 3060), ("1-0:5", 1445)]
)
def test_a_time_limit_is_read_as_slurm_reads_it(text, expected):
    assert minutes(text, "limit") == expected
    with pytest.raises(InputError):
        minutes(f"{text}h", "limit")


def test_a_dry_run_shows_the_scripts_and_the_memory():
    series = '[[series]]\napp = "mg"\nranks = 64\nthreads = 4\noptions = { size = 1024 }'
    write_study(
        'account = "p1"\ntime_limit = "0:20:00"\nranks_per_node = 16\ncores_per_node = 128\nnodes = 9\n'
        'modules = ["gcc/12", "openmpi"]\nlauncher = "srun"\ndirectives = ["--qos=short"]',
        series,
    )
    done = roofbeam(
        "sweep", "study.toml", "-o", "out", "--dry-run", inside=["env", "PATH=" + without_slurm()]
    )
    assert done.returncode == 0, done.stderr
    probe, _, run = done.stdout.partition("mg --size=1024 on 64 x 4: modelled memory 5")
    assert "#SBATCH --nodes=2\n#SBATCH --ntasks=256\n" in probe
    for line in (
        "--nodes=4",
        "--ntasks-per-node=16",
        "--cpus-per-task=4",
        "--time=00:20:00",
        "--account=p1",
        "--qos=short",
    ):
        assert f"\n#SBATCH {line}\n" in run
    assert "module load gcc/12 openmpi\n" in run
    assert "srun --ntasks=64 --cpus-per-task=4 --cpu-bind=cores" in run
    assert not Path("out").exists()


def without_slurm():
    """A path with only what the roofbeam command needs to start, as on a laptop."""
    Path("tools").mkdir()
    for name in ("dirname", "readlink"):
        Path("tools", name).symlink_to(f"/usr/bin/{name}")
    return str(Path("tools").absolute())


def test_a_template_serves_another_batch_system(monkeypatch):
    for name, script in (("qsub", "cat >job && bash job; echo 1.server"), ("qstat", "")):
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    Path("pbs.sh").write_text(PBS)
    write_study('scheduler = "pbs"\ntemplate = "pbs.sh"\ncores_per_node = 2\nnodes = 1', SERIES + FAILING)
    folder = Path(AWKWARD)
    assert_refused(roofbeam("sweep", "study.toml", "-o", folder), "1 of 5 runs failed", status=1)
    assert len(records_in(folder)) == 4
    assert "select=1:mpiprocs=2,walltime=01:02:00" in next(folder.glob("jobs/fft-*r2*")).read_text()
    shown = roofbeam("status", folder)
    assert (shown.returncode, shown.stdout.splitlines()[-1]) == (1, "4 done, 1 failed")
    assert "round-off" in shown.stdout
    assert roofbeam("report", folder).returncode == 0
    assert_all_stayed_text(folder)


@pytest.mark.parametrize(
    ("launcher", "words"),
    [
        ('account = "a\\n#SBATCH --uid=0"', "launcher.account"),
        ('scheduler = "lsf"', "launcher.template"),
        ('template = "missing.sh"', "launcher.template"),
        ('template = "study.toml"', "{{ body }}"),
        ("network = 1", "unknown key 'network'"),
        ("nodes = 1\ncores_per_node = 2\nranks_per_node = 3", "launcher.ranks_per_node"),
    ],
)
def test_a_mistake_in_the_launcher_is_named(launcher, words):
    write_study(launcher)
    assert_refused(
        roofbeam("sweep", "study.toml", "-o", "out", inside=["env", "PATH=" + without_slurm()]), words
    )
    assert not Path("out").exists()


@pytest.fixture(scope="module")
def slurm():
    with one_node_slurm() as inside:
        yield inside


@pytest.mark.slow
@pytest.mark.slurm
@needs_slurm
@pytest.mark.parametrize("launcher", ["", 'launcher = "srun"\npartition = "main"', 'command = "srun"'])
def test_a_study_goes_from_sbatch_to_the_report(slurm, launcher):
    write_study(launcher, SERIES + '[[series]]\napp = "ci"\nthreads = 2\n')
    folder = Path(AWKWARD + "\\" * bool(launcher))
    done = roofbeam("sweep", "study.toml", "-o", folder, inside=slurm)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_fits_schema(load(folder / "machine.json"), "machine")
    assert sorted((record["ranks"], record["threads"]) for record in records_in(folder)) == [
        (1, 1),
        (1, 1),
        (1, 2),
        (2, 1),
        (2, 1),
    ]
    assert not any(record["environment"]["shares_cores"] for record in records_in(folder))
    assert roofbeam("report", folder).returncode == 0
    assert_all_stayed_text(folder)
    assert "Submitted 0 jobs" in roofbeam("sweep", "study.toml", "-o", folder, inside=slurm).stdout


def status_when(slurm, words):
    deadline = time.monotonic() + 120
    while words not in (shown := roofbeam("status", "out", inside=slurm).stdout):
        assert time.monotonic() < deadline, shown
        time.sleep(0.5)
    return shown


@pytest.mark.slow
@pytest.mark.slurm
@needs_slurm
def test_jobs_that_wait_hang_fail_or_are_cancelled_show_in_the_status(slurm):
    write_study("timeout = 25", ENDLESS + ENDLESS.replace("200", "180") + FAILING + SERIES)
    assert (
        "Submitted 8 jobs" in roofbeam("sweep", "study.toml", "-o", "out", "--no-wait", inside=slurm).stdout
    )
    assert (
        "Submitted 0 jobs" in roofbeam("sweep", "study.toml", "-o", "out", "--no-wait", inside=slurm).stdout
    )
    assert "queued" in status_when(slurm, "running  fft --size=200")
    first = load("out/sweep.json")["runs"][0]["job"]
    assert os.spawnvp(os.P_WAIT, slurm[0], [*slurm, "scancel", f"--name={first}"]) == 0
    shown = status_when(slurm, "3 failed, 4 done")
    for words in ("it was cancelled", "stopped after 25 s", "round-off"):
        assert words in shown
    assert roofbeam("report", "out").returncode == 0
    assert "3 runs failed" in Page(Path("out/report.html")).text


@pytest.mark.slow
@pytest.mark.slurm
@needs_slurm
@pytest.mark.parametrize(
    ("launcher", "words", "status"),
    [
        ('partition = "gpu"', "no partition gpu", 2),
        ('partition = "brief"', "4 of 4 runs failed", 1),
        ('directives = "--wrong"', "4 of 4 runs failed", 1),
    ],
)
def test_jobs_that_slurm_will_not_run_end_the_sweep(slurm, launcher, words, status):
    write_study(launcher)
    assert_refused(roofbeam("sweep", "study.toml", "-o", "out", inside=slurm), words, status)
