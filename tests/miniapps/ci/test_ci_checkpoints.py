"""A search goes on from its checkpoint, and from no other."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from roofbeam_command.programs import program
from support.nuclei import column, nucleons, states_of
from support.running import assert_refused, record_of, run

SAVED = ["--checkpoint", "search"]
TWO_SHELLS = "--space 1-2 --protons 1 --neutrons 1 --force random --strength 20 --seed 2"


def result_of(*options, **layout):
    return record_of("ci", *options, "--repeat", 1, **layout)["result"]


def assert_same_levels(found, expected):
    assert column(found["states"], "energy") == pytest.approx(column(expected["states"], "energy"), abs=1e-6)
    for name in ("j", "parity"):
        assert column(found["states"], name) == column(expected["states"], name)


def header_of(path):
    with Path(path).open("rb") as saved:
        return json.loads(saved.readline())


def kill_once_saved(path, *options, when=lambda _: True):
    # The slowest algorithm, so that it is far from done.
    command = [program("ci"), *map(str, options), *SAVED, "--checkpoint-seconds=0", "--algorithm=original"]
    with subprocess.Popen(command) as process:
        while not (Path(path).exists() and when(header_of(path))):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()


@pytest.mark.parametrize(
    ("nucleus", "last_saved"),
    [
        (nucleons(4, 4), "search"),
        (["--space", "1-2", *nucleons(2, 2)], "search"),
        (["--space", "1-2", *nucleons(2, 2)], "search.other-parity"),
    ],
)
def test_a_killed_search_goes_on_from_its_checkpoint_on_other_ranks(nucleus, last_saved):
    nucleus = [*nucleus, "--states", 4]
    whole = result_of(*nucleus, "--checkpoint", "whole")
    kill_once_saved(last_saved, *nucleus)
    resumed = result_of(*nucleus, *SAVED, ranks=3)
    lanczos = resumed["lanczos"]
    assert 0 < lanczos["resumed_after"] < lanczos["products"] <= whole["lanczos"]["products"] + 4
    assert_same_levels(resumed, whole)
    again = result_of(*nucleus, *SAVED)
    assert again["lanczos"]["resumed_after"] == again["lanczos"]["products"]
    assert_same_levels(again, whole)


def test_a_search_that_is_killed_during_its_check_loses_no_product():
    nucleus = [*nucleons(4, 4), "--states", 4]
    whole = result_of(*nucleus, "--checkpoint", "whole")

    def has_checked_a_while(header):
        return header["check"] and header["check"]["low"][3] > 100

    kill_once_saved("search", *nucleus, when=has_checked_a_while)
    for states, tolerance in [(3, 1e-5), (6, 1e-5), (4, 1e-4)]:
        shutil.copy("search", "copy")
        changed = [*nucleons(4, 4), "--states", states, "--tolerance", tolerance]
        assert_same_levels(result_of(*changed, "--checkpoint", "copy"), result_of(*changed))
    resumed = result_of(*nucleus, *SAVED, ranks=3)
    assert (
        resumed["lanczos"]["resumed_after"] < resumed["lanczos"]["products"] == whole["lanczos"]["products"]
    )
    assert_same_levels(resumed, whole)


@pytest.mark.parametrize(
    "problem",
    [
        "--protons 2 --neutrons 2",
        "--protons 0 --neutrons 4 --force pairing",
        TWO_SHELLS,
        "--space 0-2 --protons 2 --neutrons 2 --max-excitation 2 --lawson 0.1 --force random",
    ],
)
def test_a_finished_search_serves_for_more_states_and_for_fewer(problem):
    problem = problem.split()
    five = result_of(*problem, *SAVED, "--states", 5)
    eight = result_of(*problem, *SAVED, "--states", 8, ranks=2)
    assert eight["lanczos"]["resumed_after"] == five["lanczos"]["products"]
    fresh = column(states_of(*problem, "--states", 8), "energy")
    assert column(eight["states"], "energy") == pytest.approx(fresh, abs=1e-6)
    content = Path("search").read_bytes()
    again = result_of(*problem, *SAVED, "--states", 5, "--tolerance", 1e-4)
    assert again["lanczos"]["resumed_after"] == again["lanczos"]["products"]
    assert column(again["states"], "energy") == pytest.approx(column(five["states"], "energy"), abs=1e-6)
    assert Path("search").read_bytes() == content


# Commit edba3e4 wrote these, by `roofbeam-ci PROBLEM --states STATES --checkpoint released/NAME.search`. The
# first also had `--max-excitation 2`, which cut nothing. The last two had `--checkpoint-seconds 0`, and were
# ended after their first save.
RELEASED = {
    "uncut": ("--space p --protons 1 --neutrons 1", 3, 17),
    "finished": ("--space p --protons 2 --neutrons 2", 5, 66),
    "two_parities": (TWO_SHELLS, 3, 51),
    "between_rounds": ("--protons 0 --neutrons 4 --force random", 3, 32),
    "cut_short": ("--protons 0 --neutrons 4 --force random --tolerance 1e-9", 1, 31),
}


@pytest.mark.parametrize("more", [0, 3, -2])
@pytest.mark.parametrize("name", RELEASED)
def test_a_released_checkpoint_resumes(name, more):
    problem, states, products = RELEASED[name]
    options = [*problem.split(), "--states", max(1, states + more)]
    shutil.copy(Path(__file__).parent / "released" / f"{name}.search", "search")
    assert_refused(run("ci", *options, *SAVED, "--twice-m", 2), "another problem")
    resumed = result_of(*options, *SAVED, ranks=3 if more == 0 else None)
    assert resumed["lanczos"]["resumed_after"] == products
    assert_same_levels(resumed, result_of(*options))


def test_removing_the_checkpoint_starts_both_parities_afresh():
    result_of(*TWO_SHELLS.split(), *SAVED)
    Path("search").unlink()
    assert result_of(*TWO_SHELLS.split(), *SAVED, "--lawson", 5)["lanczos"]["resumed_after"] == 0
    Path("search").unlink()
    Path("search.other-parity").write_text("my notes\n")
    assert_refused(run("ci", *TWO_SHELLS.split(), *SAVED, ranks=2), "no checkpoint")
    assert Path("search.other-parity").read_text() == "my notes\n"


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda saved: saved, ["--strength", 1.1], "another problem"),
        (lambda saved: saved, ["--tolerance", 1e-8], "with a tolerance of 1e-05"),
        (lambda saved: saved[:-8], [], "cut short"),
        (lambda saved: saved[:-800] + bytes(800), [], "damaged"),
        (lambda _: b"my notes\n", [], "no checkpoint"),
    ],
)
def test_a_file_that_is_not_this_search_is_refused_and_kept(spoil, options, words):
    search = [*nucleons(2, 2), *SAVED]
    states_of(*search)
    content = spoil(Path("search").read_bytes())
    Path("search").write_bytes(content)
    assert_refused(run("ci", *search, *options, ranks=2), words)
    assert Path("search").read_bytes() == content
