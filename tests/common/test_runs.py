"""What all mini-apps share: the record, options, placement and files."""

import os
import re
import resource
import statistics
import subprocess
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import installed_apps, program
from support.running import assert_refused, load, needs_open_mpi, needs_two_cores, record_of, run


@pytest.mark.parametrize(
    ("app", "region"),
    [("fft", "solve_x"), ("mg", "level_1"), ("fmm", "m2l"), ("combi", "hierarchize"), ("ci", "pn")],
)
def test_with_no_options_it_solves_verifies_and_prints_its_regions(app, region):
    done = run(app)
    assert done.returncode == 0
    assert all(word in done.stdout for word in (region, "verified"))
    assert not list(Path().iterdir())


@pytest.mark.parametrize("option", ["--help", "--version", "--about", "--dry-run"])
def test_one_rank_answers_for_all(option):
    assert run("fft", option, ranks=3).stdout == run("fft", option).stdout != ""


def test_the_record():
    record = record_of("fft", "--size", 24, "--repeat", 11, "--counters", "none", ranks=2, threads=2)
    assert (record["schema"], record["app"], record["kind"]) == (1, "fft", "measured")
    seconds = record["job"]["seconds"]
    samples = sorted(seconds["samples"])
    assert len(samples) == 11
    assert (seconds["min"], seconds["median"]) == (samples[0], statistics.median(samples))
    assert seconds["interval"] == [samples[1], samples[9]]
    assert record["verification"]["error"] <= record["verification"]["tolerance"]
    environment = record["environment"]
    assert all(
        environment[key] for key in ("cpu", "instruction_set", "compiler", "flags", "mpi", "commit", "nodes")
    )
    assert [len(threads) for threads in environment["binding"]] == [2, 2]

    regions = {region["path"]: region for region in record["regions"]}
    assert regions["job/transpose_yx/wait"]["activity"] == "wait"
    assert "over_threads" in regions["job/solve_x"]["seconds"]
    parts = [region["seconds"]["samples"] for path, region in regions.items() if path.count("/") == 1]
    assert all(sum(repeat) <= whole for *repeat, whole in zip(*parts, seconds["samples"], strict=True))
    assert not any("counters" in region for region in regions.values())
    assert any("No hardware counters" in note for note in record["notes"])


@pytest.mark.parametrize(
    ("app", "options", "ranks"), [("ci", "--repeat 3", 2), ("mg", "--size 40 --repeat 4", 5)]
)
def test_times_add_up(app, options, ranks):
    done = run(app, *options.split(), "--json", "r.json", ranks=ranks)
    record = load("r.json")
    job = record["job"]["seconds"]
    regions = {region["path"]: region["seconds"] for region in record["regions"]}
    assert {key: regions["job"][key] for key in job} == job
    assert regions["job"]["in_median_repeat"] == job["median"]
    for path, whole in regions.items():
        parts = [part for name, part in regions.items() if name.rpartition("/")[0] == path]
        assert sum(part["in_median_repeat"] for part in parts) <= whole["in_median_repeat"] * (1 + 1e-9)

    def shown(start):
        units = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1}
        rows = re.findall(
            rf"^{start} .*?([\d.]+) ([num]?)s\b", done.stdout.split("\nregion")[1], re.MULTILINE
        )
        return sum(float(number) * units[unit] for number, unit in rows)

    assert shown("job") == shown("time") == pytest.approx(job["median"], rel=0.01)
    assert shown(r"  \S+") == pytest.approx(shown("job"), rel=0.025)


@pytest.mark.resources
def test_many_repeats_take_the_memory_that_is_modelled():
    words = ["--size", 2, "--counters", "none", "--repeat"]
    few, many = (record_of("fft", *words, count) for count in (9, "1e5"))
    assert len(many["job"]["seconds"]["samples"]) == 100_000
    modelled = many["layout"]["modelled_memory_bytes"] - few["layout"]["modelled_memory_bytes"]
    assert many["peak_memory_bytes"] - few["peak_memory_bytes"] < modelled < 20e6
    most = 500_000_000
    done = run(
        "fft",
        *words,
        "1e7",
        "--json",
        "r.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (most, most)),
    )
    assert_refused(done, "does not fit in memory")


@pytest.mark.resources
@pytest.mark.parametrize("app", [*installed_apps(), "probe"])
def test_no_memory_comes_from_aligned_alloc(app):
    """MVAPICH2 replaces `free`, but not that. The aligned form of `new` calls it too."""
    symbols = subprocess.check_output(["nm", "--undefined-only", "--demangle", program(app)], text=True)
    assert "posix_memalign" in symbols
    assert not re.findall(r"aligned_alloc|operator new.*align_val_t", symbols)


@pytest.mark.parametrize("app", installed_apps())
def test_parameters_hold_every_option(app):
    words = run(app, "--help").stdout.split("Options:")[1].splitlines()
    options = {line.split()[0][2:].replace("-", "_") for line in words if line.startswith("  --")}
    elsewhere = {"version", "about", "ranks", "threads", "ranks_per_node"}
    assert set(record_of(app, "--repeat", 1)["parameters"]) == options - elsewhere


def test_default_counters_are_read_or_said_to_be_absent():
    record = record_of("fft", "--size", 16, threads=2)
    events = record["parameters"]["counters"]
    assert list(record["regions"][0].get("counters", {})) == events
    assert bool(events) != any("No hardware counters" in note for note in record["notes"])


@pytest.mark.resources
def test_kernel_events_count_every_threads_work():
    if run("fft", "--size", 8, "--counters", "perf::TASK-CLOCK").returncode != 0:
        pytest.skip("PAPI has no kernel events here")
    record = record_of("fft", "--size", 64, "--counters", "perf::TASK-CLOCK,perf::PAGE-FAULTS", threads=2)
    job, *kernels = (region["counters"]["perf::TASK-CLOCK"] for region in record["regions"])
    assert 0 < sum(kernels) <= job + len(kernels)
    assert record["outside_job"][0]["counters"]["perf::PAGE-FAULTS"] > 0


@needs_open_mpi
@needs_two_cores
def test_a_run_that_shares_cores_says_so():
    command = [
        os.environ["ROOFBEAM_MPIRUN"],
        "-np",
        "1",
        "--bind-to",
        "core",
        program("fft"),
        "--size=8",
        "--json=r.json",
    ]
    done = subprocess.run(
        command, env=Launcher().environment(1, 2), capture_output=True, text=True, check=True
    )
    assert "share a core" in done.stdout
    assert load("r.json")["environment"]["shares_cores"]
    assert not record_of("fft", "--size", 8, ranks=1, threads=2)["environment"]["shares_cores"]


def test_without_a_thread_count_ranks_divide_the_cores():
    launcher = Launcher(cores_per_node=1)
    environment = launcher.environment(2, 1)
    del environment["OMP_NUM_THREADS"]
    command = launcher.command_line(
        2, 1, ["env", "-u", "OMP_NUM_THREADS", program("fft"), "--size=8", "--json=r.json"]
    )
    subprocess.run(command, env=environment, capture_output=True, check=True)
    assert load("r.json")["threads"] == max(1, Launcher().cores_per_node // 2)


@pytest.mark.parametrize(
    "text",
    [
        'size = "6,8,10"\nbc = "neumann"\noutput = "my u,1.npy"\nrepeat = 50\n',
        "\ufeff# Run\r\n\r\n[FFT]\r\nSize = [6, 8, 10]  # cells\r\nBC: Neumann\r\n--output my u,1.npy\r\n",
        "size\t6, 8, 10\rbc = ['neumann', 'neumann', 'neumann'] ; walls\routput='my u,1.npy'",
    ],
)
def test_a_config_file_as_people_type_it(text):
    Path("run.toml").write_bytes(text.encode())
    parameters = record_of("fft", "--config", "run.toml", "--repeat", 2)["parameters"]
    assert (parameters["size"], parameters["bc"], parameters["repeat"]) == ([6, 8, 10], ["neumann"] * 3, 2)
    assert np.load("my u,1.npy").shape == (6, 8, 10)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("size = 8\nsise = 8", "line 2: 'sise'"),
        ("\nsize = big", "line 2, size: 'big'"),
        ("size = 8\nsize = 9", "twice"),
        ("about = yes", "line 1: 'about' is not an option"),
        ("length = 0,5", "three"),
        ("", "sets no option"),
        ("size = 8\0", "not UTF-8"),
    ],
)
def test_a_mistake_in_a_config_file_is_named(text, words):
    Path("run.toml").write_text(text)
    assert_refused(run("fft", "--config", "run.toml"), words)


def test_fields_may_lie_at_long_and_odd_paths():
    folder = Path("run 12:30 $(x)") / ("a" * 200) / ("b" * 200)
    folder.mkdir(parents=True)
    np.save(rhs := folder / ("f" * 251 + ".npy"), np.ones((4, 4, 4)))
    record_of("fft", "--rhs", rhs, "--output", folder / "u:1.npy", "--bc", "dirichlet", ranks=2)
    assert np.load(folder / "u:1.npy").min() > 0
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_folders_name_need_not_be_utf_8(ranks):
    folder = Path(os.fsdecode(b"caf\xe9"))
    folder.mkdir()
    np.save(folder / "f.npy", np.ones((4, 4, 4)))
    (folder / "run.toml").write_text("bc = dirichlet")
    names = {"rhs": "f.npy", "output": "u.npy", "json": "r.json", "config": "run.toml"}
    assert (
        run("fft", *(f"--{option}={folder / name}" for option, name in names.items()), ranks=ranks).returncode
        == 0
    )
    assert load(folder / "r.json")["parameters"]["rhs"] == "caf\ufffd/f.npy"
    assert np.load(folder / "u.npy").min() > 0
    assert_refused(run("fft", "--rhs", folder / "missing.npy", ranks=ranks), "No such file")
