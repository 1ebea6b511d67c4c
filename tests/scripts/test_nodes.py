"""A node's shared memory and NUMA domains, from the probe and the records to predictions and plans."""

import csv
from pathlib import Path

import pytest

from roofbeam_command.programs import ask_model, dry_run_record
from support.running import assert_refused, load, needs_two_cores, record_of, roofbeam, run
from support.studies import (
    Page,
    assert_fits_schema,
    compared,
    edit,
    records_in,
    set_times,
    sweep_into,
    unprobed_folder,
)
from support.tables import datasheet, imported

STUDY = (
    '[[series]]\napp = "fft"\nranks = [2]\noptions = {{ size = [8, 12, 16], repeat = 3, exchange = {} }}\n'
)
TABLE = "ranks,threads,size,seconds\n2,1,128,0.02\n4,2,128,0.006\n8,2,256,0.03\n"


def answer_to(command, *arguments):
    done = roofbeam(command, "--json", "answer.json", *arguments)
    assert done.returncode == 0, done.stderr
    return load("answer.json")


def as_in_the_first_release(folder):
    for path in folder.glob("runs/*"):
        edit(path, lambda record: record["parameters"].pop("exchange"))


@needs_two_cores
def test_a_study_of_both_kinds_keeps_them_apart():
    both = unprobed_folder("both")
    sweep_into(both, STUDY.format('["shared", "messages"]'))
    kinds = [record["parameters"]["exchange"] for record in records_in(both)]
    assert sorted(kinds) == sorted(3 * ["messages", "shared"])
    assert roofbeam("export", both).returncode == 0
    with (both / "export/records.csv").open(newline="") as file:
        jobs = [row for row in csv.DictReader(file) if row["region"] == "job"]
    assert {(row["option_exchange"], row["shared_bytes"] != "0") for row in jobs} == {
        ("shared", True),
        ("messages", False),
    }
    assert roofbeam("report", both).returncode == 0
    assert "exchange=messages" in Page(both / "report.html").text

    for path in both.glob("runs/*"):
        set_times(path, [1, 1, 1])
    for kind in ("shared", "messages"):
        Path(kind, "runs").mkdir(parents=True)
        Path(kind, "machine.json").write_bytes((both / "machine.json").read_bytes())
    for path in both.glob("runs/*"):
        Path(load(path)["parameters"]["exchange"], "runs", path.name).write_bytes(path.read_bytes())
    as_in_the_first_release(Path("messages"))
    names = [pair["run"] for pair in compared("messages", both)["runs"]]
    assert len(names) == 3 and all("exchange=messages" in name and " in A" not in name for name in names)
    assert all(
        "messages in A and shared in B" in pair["run"] for pair in compared("messages", "shared")["runs"]
    )


def test_a_prediction_has_the_exchange_of_its_runs_unless_told():
    folder = imported("times", TABLE, "fft")
    asked = (folder, "--ranks", 8, "--", "fft", "--size", 256)
    today = answer_to("predict", *asked)
    as_in_the_first_release(folder)
    earlier = answer_to("predict", *asked)
    assert (earlier["parameters"]["exchange"], earlier["seconds"]) == ("messages", today["seconds"])
    assert not any("--exchange" in note for note in earlier["extrapolations"])
    other = answer_to("predict", *asked, "--exchange", "shared")
    assert any("No run had --exchange shared" in note for note in other["extrapolations"])


def test_imported_times_of_another_exchange_are_other_runs():
    folder = imported("times", TABLE, "fft")
    as_in_the_first_release(folder)
    assert len(records_in(imported("times", TABLE, "fft"))) == 3
    assert len(records_in(imported("times", TABLE, "fft", "--exchange", "shared"))) == 6


def test_a_dry_run_for_a_simulation_says_that_it_has_messages():
    machine = ask_model("machine", {"machine": Path(datasheet("node.toml"))})
    Path("simulated.json").write_text("{}")
    edit("simulated.json", lambda file: file.update(machine, kind="simulated"))
    for asked, notes in (("shared", 1), ("messages", 0)):
        record = dry_run_record(
            "fft", ["--size=16", "--ranks=4", "--machine=simulated.json", f"--exchange={asked}"]
        )
        assert record["parameters"]["exchange"] == "messages"
        assert sum("instead of sharing memory" in note for note in record["notes"]) == notes


@pytest.mark.parametrize(
    ("ranks", "threads", "on_a_node"), [(96, 1, 96), (256, 1, 128), (1024, 4, 32), (2, 192, 1)]
)
def test_a_dry_run_without_a_machine_has_nodes_that_exist(ranks, threads, on_a_node):
    asked = ["--size=256", f"--ranks={ranks}", f"--threads={threads}"]
    record, by_messages = dry_run_record("fft", asked), dry_run_record("fft", [*asked, "--exchange=messages"])
    assert record["environment"]["ranks_per_node"] == on_a_node
    assert (record["job"]["message_bytes"] > 0) == (on_a_node < ranks)
    assert (record["job"]["shared_bytes"] > 0) == (on_a_node > 1)
    assert by_messages["job"]["shared_bytes"] == 0


def datasheet_with(lines, cores):
    path = Path(datasheet("numa.toml", cores=cores))
    path.write_text(path.read_text().replace("[node]\n", f"[node]\n{lines}\n"))
    return path


def test_a_plan_keeps_ranks_within_domains():
    folder = imported("times", TABLE, "fft")

    def threads_planned(lines):
        machine = datasheet_with(lines, 8)
        asked = ("--machine", machine, "--nodes", 1, "--", "fft", "--size", 256)
        return answer_to("plan", folder, *asked)["threads"]

    assert threads_planned("") > 2
    assert threads_planned("numa_domains = 4\nremote_bandwidth_ratio = 0.1") <= 2


@pytest.mark.parametrize("line", ["numa_domains = 9", "remote_bandwidth_ratio = 40"])
def test_impossible_domains_are_refused(line):
    assert_refused(run("fft", "--dry-run", "--machine", datasheet_with(line, 8)), line.split()[0])


def test_a_record_counts_domains_and_not_kinds_of_memory(monkeypatch):
    monkeypatch.setenv("HWLOC_SYNTHETIC", "[numa] pack:2 group:3 [numa] [numa] core:2 pu:2")
    assert record_of("fft", "--size", 4, "--repeat", 1)["environment"]["numa_domains"] == 6


@needs_two_cores
@pytest.mark.slow
def test_the_probe_measures_between_made_up_domains(monkeypatch):
    monkeypatch.setenv("HWLOC_SYNTHETIC", "pack:2 [numa] core:1 pu:1")
    monkeypatch.setenv("HWLOC_THISSYSTEM", "1")
    done = run("probe", ranks=2)
    assert done.returncode == 0, done.stderr
    assert_fits_schema(machine := load("machine.json"), "machine")
    again = ask_model("machine", {"machine": Path("machine.json")})
    assert all(again[key] == machine[key] for key in ("messages", "meetings", "remote_bandwidth_ratio"))
    assert (again["numa_domains"], [each["threads"] for each in again["meetings"]]) == (2, [2])
    assert again["messages"]["shared_memory"]
