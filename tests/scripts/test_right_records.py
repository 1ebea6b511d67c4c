"""A study never reuses, merges or compares the wrong record."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command import provenance
from roofbeam_command.errors import InputError
from roofbeam_command.folder import StudyFolder
from roofbeam_command.study import read_study
from support.running import assert_refused, load, roofbeam
from support.studies import Page, compared, edit, released_study, set_times, unprobed_folder


def write_study(options, app="mg"):
    Path("study.toml").write_text(f'[[series]]\napp = "{app}"\noptions = {{ repeat = 3, {options} }}\n')


def save_field(name, value):
    Path(name).parent.mkdir(exist_ok=True)
    np.save(name, np.full((4, 4, 4), float(value)))


def runs_made(folder):
    done = roofbeam("sweep", "study.toml", "-o", folder)
    assert done.returncode == 0, done.stderr
    return sum(line.startswith("[") for line in done.stdout.splitlines())


def problems_exported(folder):
    assert roofbeam("export", folder).returncode == 0
    with (folder / "export/records.csv").open(newline="") as file:
        return sorted(row["problem"] for row in csv.DictReader(file) if row["region"] == "job")


def test_an_input_inside_a_config_is_followed_and_its_latest_record_compared():
    save_field("k.npy", 1)
    Path("run.toml").write_text("size = 4\ncoefficient = k.npy\noutput = u.npy\n")
    write_study('config = "run.toml"')
    folder = unprobed_folder("b")
    assert runs_made(folder) == 1
    [first] = folder.glob("runs/*")
    set_times(first, [1, 1, 1])
    shutil.copytree(folder, "a")

    save_field("k.npy", 2)
    assert runs_made(folder) == 1
    [second] = set(folder.glob("runs/*")) - {first}
    set_times(second, [3, 3, 3])
    comparison = compared("a", folder, status=1)
    assert [(run["ratio"], run["input_changed"]) for run in comparison["runs"]] == [(pytest.approx(3), True)]
    assert comparison["superseded"] == [str(first.absolute())]
    assert len(set(problems_exported(folder))) == 2

    # With the first input back, the older record is the right one again.
    save_field("k.npy", 1)
    assert runs_made(folder) == 0
    assert [run["ratio"] for run in compared("a", folder)["runs"]] == [1]


def test_inputs_with_one_file_name_are_kept_apart():
    for name, value in (("easy/k.npy", 1), ("hard/k.npy", 5), ("moved/k.npy", 5)):
        save_field(name, value)
    write_study('size = 4, coefficient = ["easy/k.npy", "hard/k.npy"]')
    both = unprobed_folder("both")
    assert runs_made(both) == 2
    write_study('size = 4, coefficient = "moved/k.npy"')
    moved = unprobed_folder("moved-study")
    assert runs_made(moved) == 1
    for path in Path().glob("*/runs/*"):
        set_times(path, [1 if "easy" in load(path)["parameters"]["coefficient"] else 9] * 3)

    assert problems_exported(both) == ["4³ coefficient=easy/k.npy", "4³ coefficient=hard/k.npy"]
    paths = {json.loads(line)["callpath"] for line in (both / "export/mg.jsonl").read_text().splitlines()}
    assert {"coefficient=easy/k.npy->job", "coefficient=hard/k.npy->job"} <= paths
    comparison = compared(both, moved)
    assert [run["seconds"] for run in comparison["runs"]] == [[9, 9]]
    assert "easy/k.npy" in comparison["only_in_a"][0]


def test_records_without_fingerprints_pair_by_their_whole_paths():
    for name in ("easy", "hard"):
        [path] = released_study(name).glob("runs/fmm-*")
        edit(path, lambda record, name=name: record["parameters"].update(input=f"{name}/points.csv"))
    comparison = compared("easy", "hard")
    assert (len(comparison["runs"]), len(comparison["only_in_b"])) == (4, 1)


def test_another_build_or_machine_is_refused_before_any_run():
    write_study("size = 4", "fft")
    folder = unprobed_folder("out")
    assert runs_made(folder) == 1
    [record] = (path.relative_to(folder) for path in folder.glob("runs/*"))
    write_study("size = [4, 6]", "fft")
    changes = [
        (record, lambda each: each["environment"].update(flags="-O0"), "another build"),
        (record, lambda each: each["environment"].update(mpi="Another MPI"), "another build"),
        (record, lambda each: each["environment"].update(cpu="Z80"), "another machine"),
        ("machine.json", lambda each: each.update(cpu="Z80"), "another machine"),
        ("machine.json", lambda each: each.update(netwrok=None), "netwrok"),
    ]
    for number, (file, change, words) in enumerate(changes):
        copy = shutil.copytree(folder, Path(f"copy{number}"))
        edit(copy / file, change)
        assert_refused(roofbeam("sweep", "study.toml", "-o", copy), words)
        assert len(list(copy.glob("runs/*"))) == 1


def test_builds_with_uncommitted_changes_are_told_apart_by_their_programs(monkeypatch):
    folder = StudyFolder(released_study("out"))
    study = read_study(folder.path / "study.toml")
    for path in folder.files_among_runs():
        edit(path, lambda record: record["environment"].update(commit="abc-dirty"))
    monkeypatch.setattr(provenance, "dry_run_record", lambda *_: {"environment": {"commit": "abc-dirty"}})
    edit(folder.sweep, lambda manifest: manifest.update(programs=provenance.programs_of(study)))
    provenance.require_same_origin(study, [], folder, may_launch=False)
    edit(folder.sweep, lambda manifest: manifest["programs"].update(mg="another"))
    with pytest.raises(InputError, match="roofbeam-mg has changed"):
        provenance.require_same_origin(study, [], folder, may_launch=False)


def test_what_is_not_a_runs_record_is_set_aside_and_the_run_made_again():
    write_study("size = [4, 5, 6, 7]", "fft")
    folder = unprobed_folder("out")
    assert runs_made(folder) == 4
    empty, foreign, copied, kept = sorted(folder.glob("runs/*"))
    empty.write_text("")
    foreign.write_text('{"mine": 1}')
    shutil.copy(kept, copied)
    assert roofbeam("status", folder).stdout.endswith("3 not run yet, 1 done\n")
    assert runs_made(folder) == 3
    assert [load(path)["parameters"]["size"][0] for path in sorted(folder.glob("runs/*"))] == [4, 5, 6, 7]
    assert load(folder / "set-aside" / foreign.name) == {"mine": 1}


def test_foreign_files_are_named_and_skipped():
    folder = released_study("out")
    record = load(next(folder.glob("runs/mg-*")))
    texts = {
        "empty.json": "",
        "list.json": "[1]",
        "deep.json": "[" * 100_000,
        "notes.txt": "mine",
        "machine.json": (folder / "machine.json").read_text(),
        "dry.json": json.dumps(record | {"kind": "modelled"}),
        "wrong.json": json.dumps(record | {"job": {"seconds": "long"}}),
    }
    for name, text in texts.items():
        (folder / "runs" / name).write_text(text)
    os.mkfifo(folder / "runs/pipe.json")
    (folder / "runs/folder.json").mkdir()
    (folder / "runs/link.json").symlink_to("nowhere")
    for command in (["status"], ["export"], ["fit"], ["compare", folder]):
        done = roofbeam(*command, folder)
        assert done.returncode == 0, done.stderr
        assert all(
            name in done.stdout + done.stderr for name in (*texts, "pipe.json", "folder.json", "link.json")
        )
    assert len(problems_exported(folder)) == 5


@pytest.mark.slow
def test_the_report_keeps_inputs_apart_and_names_foreign_files():
    folder = released_study("out")
    [path] = folder.glob("runs/fmm-*")
    edit(
        shutil.copy(path, folder / "runs/b.json"),
        lambda each: each["parameters"].update(input="b/points.csv"),
    )
    (folder / "runs/empty.json").touch()
    assert roofbeam("report", folder).returncode == 0
    text = Page(folder / "report.html").text
    assert all(words in text for words in ("input=points.csv", "input=b/points.csv", "empty.json"))
