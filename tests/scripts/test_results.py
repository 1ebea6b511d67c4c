"""A study of all five mini-apps: killed and resumed, exported, and compared."""

import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.running import assert_refused, load, needs_two_cores, record_of, roofbeam
from support.studies import AWKWARD, Page, assert_fits_schema, compared, records_in, sweep_into, toml_text

pytestmark = needs_two_cores
STUDY = f"""
[[series]]
app = "fft"
label = {toml_text(AWKWARD)}
options = {{ size = [16, 24, 32, 40, 48, 64] }}
""" + "".join(
    f'[[series]]\napp = "{app}"\nscaling = "weak"\nranks = [1, 2]\noptions = {{ {options}, repeat = 3 }}\n'
    for app, options in {
        "mg": "size = 16",
        "fmm": "particles = 500, tolerance = 1e-3",
        "combi": 'lmin = "2,2", lmax = ["5,5", "6,6"]',
        "ci": "protons = [2, 3], neutrons = 2, states = 0",
    }.items()
)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    sweep_into(folder, STUDY)
    return folder


def test_what_is_written_fits_the_schemas(swept):
    assert {record["app"] for record in records_in(swept)} == {"fft", "mg", "fmm", "combi", "ci"}
    assert_fits_schema(load(swept / "machine.json"), "machine")
    for app in ("fft", "mg", "fmm", "combi", "ci"):
        assert_fits_schema(
            record_of(app, "--dry-run", "--ranks", 7, "--machine", swept / "machine.json"), "record"
        )


def test_the_report_has_weak_scaling_and_the_threads(swept):
    assert roofbeam("report", swept).returncode == 0
    text = Page(swept / "report.html").text
    assert (text.count("Weak scaling"), text.count("Do the threads have equal work?")) == (4, 1)


@pytest.mark.parametrize("with_its_launcher", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_sweep_that_is_killed_at_random_ends_with_the_same_records(swept, with_its_launcher):
    chance = random.Random(1)
    folder = Path("out")
    folder.mkdir()
    shutil.copy(swept / "machine.json", folder)
    command = [Path(os.environ["ROOFBEAM_BIN"]) / "roofbeam", "sweep", swept / "study.toml", "-o", folder]
    kept = {}
    for _ in range(5):
        with subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE) as sweep:
            assert sweep.stdout.readline().startswith(b"[")
            time.sleep(chance.uniform(0, 0.8))
            (os.killpg if with_its_launcher else os.kill)(sweep.pid, signal.SIGKILL)
        assert all(record["verification"]["passed"] for record in records_in(folder))
        kept = {path.name: path.read_bytes() for path in folder.glob("runs/*.json")} | kept
    (folder / "runs/.roofbeam-0123456789abcdef.part").write_text("{")
    assert "not run yet" in roofbeam("status", folder).stdout or "queued" in roofbeam("status", folder).stdout
    assert roofbeam(*command[1:]).returncode == 0
    assert sorted(path.name for path in folder.glob("runs/*")) == sorted(
        path.name for path in swept.glob("runs/*")
    )
    assert [record["job"]["flops"] for record in records_in(folder)] == [
        record["job"]["flops"] for record in records_in(swept)
    ]
    assert all((folder / "runs" / name).read_bytes() == content for name, content in kept.items())


def test_a_changed_study_reruns_only_what_changed(swept):
    folder = shutil.copytree(swept, Path("copy"))
    (folder / "study.toml").write_text(STUDY.replace("48, 64", "48, 20").replace("label =", "# "))
    started = [
        line
        for line in roofbeam("sweep", folder / "study.toml", "-o", folder).stdout.splitlines()
        if line[0] == "["
    ]
    assert started == ["[14/14] fft --size=20 on 1 x 1"]


def test_the_table_has_every_region_and_no_formula(swept):
    assert roofbeam("export", swept, "-o", "exported").returncode == 0
    with Path("exported/records.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    records = {path.name: load(path) for path in swept.glob("runs/*")}
    assert len(rows) == sum(len(record["regions"]) for record in records.values())
    for row in (row for row in rows if row["region"] == "job"):
        job = records[row["file"]]["job"]
        assert (float(row["seconds"]), int(row["flops"])) == (job["seconds"]["median"], job["flops"])
    assert {row["label"] for row in rows} == {"", "'" + AWKWARD}
    assert not any(value[:1] in ("=", "+", "@") for row in rows for value in row.values())
    for name, parameters in (("fft", ["n"]), ("mg-weak-2", ["p"])):
        lines = Path(f"exported/{name}.jsonl").read_text().splitlines()
        assert all(list(json.loads(line)["params"]) == parameters for line in lines)


@pytest.mark.slow
def test_extra_p_finds_the_law_of_the_exported_counts(swept):
    pytest.importorskip("extrap")
    assert roofbeam("export", swept, "-o", "exported").returncode == 0
    command = [
        sys.executable,
        "-m",
        "extrap.extrap.extrapcmd",
        "--json",
        "exported/fft.jsonl",
        "--print",
        "all",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    models = [line for line in done.stdout.partition("Metric: bytes")[2].splitlines() if "Model:" in line]
    assert "* n^(1)" in models[0], done.stdout[:3000]
    assert "job->solve_x" in done.stdout


def retimed(swept, name, factor_of):
    """A copy with steady times, which `factor_of(file name)` multiplies."""
    folder = shutil.copytree(swept, Path(name))
    for path in folder.glob("runs/*"):
        record, factor = load(path), factor_of(path.name)
        for place, share in ((record["job"], 1), (record["regions"][-1], 100)):
            samples = [share * factor * each for each in (0.99, 1, 1.01)]
            place["seconds"] |= {"median": samples[1], "interval": samples[::2], "samples": samples}
        path.write_text(json.dumps(record))
    return folder


def verdicts(*arguments, status):
    return {
        run["files"][1].partition("-r")[0]: run["verdict"]
        for run in compared(*arguments, status=status)["runs"]
        if run["verdict"] != "within noise"
    }


def test_a_comparison_tells_changes_from_noise(swept):
    before = retimed(swept, "before", lambda _: 1)
    changed = retimed(swept, "changed", lambda name: {"fft-32": 1.3, "mg-16x": 0.5}.get(name[:6], 1.02))
    assert verdicts(before, changed, status=1) == {"fft-32": "slower", "mg-16x16x16": "faster"}
    assert roofbeam("compare", before, changed).returncode == 0
    assert verdicts(before, changed, "--threshold", 40, status=0) == {"mg-16x16x16": "faster"}
    assert len(verdicts(before, retimed(swept, "slow", lambda _: 1.2), status=1)) == 14


def test_a_run_that_now_fails_is_a_regression(swept):
    after = shutil.copytree(swept, Path("after"))
    manifest = load(after / "sweep.json")
    manifest["runs"][0]["failure"] = "it crashed"
    (after / "sweep.json").write_text(json.dumps(manifest))
    (after / "runs" / f"{manifest['runs'][0]['name']}.json").unlink()
    assert_refused(roofbeam("compare", swept, after, "--fail-on-regression"), "1 run failed", status=1)
    assert_refused(roofbeam("compare", swept, "nowhere"), "no verified record")
