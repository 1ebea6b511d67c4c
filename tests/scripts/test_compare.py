"""`roofbeam compare` hides no regression."""

import random
import shutil
from pathlib import Path

import pytest

from roofbeam_command.compare import compare
from roofbeam_command.folder import StudyFolder
from support.running import load
from support.studies import compared, edit, released_study, set_times


def study_with(name, runs):
    """Records of one FFT, each with some other parameters and its samples."""
    folder = released_study(name)
    model = next(folder.glob("runs/fft-8-*"))
    for number, (parameters, samples) in enumerate(runs):
        path = shutil.copy(model, folder / f"runs/{number}.json")
        edit(path, lambda record, given=parameters: record["parameters"].update({"size": [9] * 3} | given))
        set_times(path, samples)
    return StudyFolder(folder)


def verdicts(before, after):
    pairs = compare(study_with("a", before), study_with("b", after), 0.05).pairs
    added = [pair for pair in pairs if pair.before.times["file"][0].isdigit()]
    return [pair.verdict() for pair in sorted(added, key=lambda pair: int(pair.before.times["file"][:-5]))]


@pytest.mark.parametrize("seed", range(5))
def test_a_verdict_does_not_depend_on_how_the_other_runs_changed(seed):
    chance = random.Random(seed)
    factors = [chance.choice([1, chance.uniform(1.2, 50), 1 / chance.uniform(1.2, 50)]) for _ in range(12)]
    before, after = (
        [
            ({"size": [20 + n] * 3}, [factor * chance.uniform(1, 1.02) for _ in range(5)])
            for n, factor in enumerate(side)
        ]
        for side in ([1] * 12, factors)
    )
    assert verdicts(before, after) == [
        "within noise" if factor == 1 else "slower" if factor > 1 else "faster" for factor in factors
    ]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([0.8, 1, 1.3], [1.1, 1.25, 1.5], "within noise"),
        ([1, 1, 40], [3, 3, 3], "slower"),
        ([1], [1.3], "noise unknown"),
        ([1], [3], "slower"),
        ([0, 0, 0], [0, 0, 0], "within noise"),
    ],
)
def test_noise_comes_from_the_repeats(before, after, verdict):
    assert verdicts([({}, before)], [({}, after)]) == [verdict]


@pytest.mark.parametrize(
    ("option", "values"),
    [("instruction_set", ["avx2", "baseline"]), ("chunks", [3, 5]), ("added", [False, True])],
)
def test_runs_that_differ_in_one_option_find_their_own_partners(option, values):
    runs = [({option: value}, [seconds] * 3) for value, seconds in zip(values, (1, 4), strict=True)]
    assert verdicts(runs, runs[::-1]) == ["within noise"] * 2


def test_an_option_that_older_records_lack_is_taken_as_off():
    newer = [({"added": on, "energy_counters": ["x"]}, [4 if on else 1] * 3) for on in (True, False)]
    assert verdicts([({}, [1] * 3)], newer) == ["within noise"]


@pytest.mark.parametrize(("config", "status"), [(None, 1), ("run.toml", 0)])
def test_a_build_with_another_default_is_compared_by_the_studys_command(config, status):
    before, after = released_study("a"), released_study("b")
    for folder, smoother, seconds in ((before, "sor", 1), (after, "newer", 3)):
        [path] = folder.glob("runs/mg-*")
        edit(path, lambda record, name=smoother: record["parameters"].update(smoother=name, config=config))
        set_times(path, [seconds] * 3)
    assert len(compared(before, after, status=status)["runs"]) == 4 + status


def test_of_two_records_of_one_run_the_newer_is_compared():
    before, after = study_with("a", [({}, [1] * 3)]), study_with("b", [({}, [3] * 3), ({}, [1] * 3)])
    edit(after.runs / "0.json", lambda record: record["environment"].update(date="2999-01-01T00:00:00Z"))
    assert compared(before.path, after.path, status=1)["superseded"] == [str(after.runs / "1.json")]


def test_a_run_of_the_study_that_has_no_record_does_not_pass():
    before, after = released_study("a"), released_study("b")
    entry = load(after / "sweep.json")["runs"][0]
    Path(after, "runs", f"{entry['name']}.json").write_text("")
    assert compared(before, after, status=1)["missing_in_b"] == [entry["command"]]
