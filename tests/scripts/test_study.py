import os
import random
import re
from math import prod
from pathlib import Path

import pytest

from roofbeam_command.errors import InputError
from roofbeam_command.study import balanced_grid, read_study

SERIES = '[[series]]\napp = "fft"\n'


def study_of(text):
    Path("study.toml").write_text(text)
    return read_study(Path("study.toml"))


def test_lists_give_all_their_combinations():
    runs = study_of(
        SERIES
        + 'ranks = [1, 2]\nthreads = [1, 2]\noptions = {size = [8, "4,5,6"], bc = ["periodic", "neumann"]}'
    ).runs
    assert len({str(run) for run in runs}) == 16
    assert runs[-1].arguments() == ["--size=4,5,6", "--bc=neumann"]


def test_a_weak_share_grows_along_the_process_grid():
    runs = study_of(SERIES + 'scaling = "weak"\nranks = [1, 2, 6, 7]\noptions = {size = "10,20,30"}').runs
    assert [run.options["size"] for run in runs] == ["10,20,30", "20,20,30", "30,40,30", "70,20,30"]
    assert runs[2].options["grid"] == "3,2"
    (run,) = study_of(
        '[[series]]\napp = "mg"\nscaling = "weak"\nranks = 12\noptions = {size = 8, length = 0.5}'
    ).runs
    assert run.options == {"size": "24,16,16", "length": "1.5,1,1", "grid": "3,2,2"}


@pytest.mark.parametrize("share", ["1000", "1e3", '"1e3"', '"0.1E+4"'])
def test_a_weak_share_of_particles_grows_with_the_ranks(share):
    runs = study_of(
        f'[[series]]\napp = "fmm"\nscaling = "weak"\nranks = [1, 7]\noptions = {{particles = {share}}}'
    ).runs
    assert [run.options for run in runs] == [{"particles": "1000"}, {"particles": "7000"}]


def test_a_count_with_an_exponent_stays_a_count():
    (run,) = study_of('[[series]]\napp = "fmm"\noptions = {particles = 2.5e6, tolerance = 1e-3}').runs
    assert run.options == {"particles": "2500000", "tolerance": "0.001"}


def test_the_launchers_and_the_series_counts_may_have_an_exponent():
    study = study_of("launcher.timeout = 1e4\n" + SERIES + "ranks = [1e3, 2.0]")
    assert [str(run) for run in study.runs] == ["fft on 1000 x 1", "fft on 2 x 1"]
    assert study.launcher.timeout == 10_000


def test_weak_lists_pair_up_with_ranks():
    runs = study_of(SERIES + 'scaling = "weak"\nranks = [1, 8]\noptions = {size = [16, 32], repeat = 3}').runs
    assert [(run.ranks, run.options) for run in runs] == [
        (1, {"size": "16", "repeat": "3"}),
        (8, {"size": "32", "repeat": "3"}),
    ]


def test_balanced_grids_hold_all_ranks():
    assert balanced_grid(72, 2) == [9, 8]
    assert balanced_grid(72, 3) == [6, 4, 3]
    for ranks in random.Random(1).sample(range(1, 5000), 100):
        assert prod(balanced_grid(ranks, 3)) == ranks


def test_a_study_as_windows_saves_it():
    clean = study_of(SERIES + "ranks = 2").runs
    assert study_of('\ufeff# Title\r\n\r\n[[Series]]\r\nApp = "FFT"\r\nRanks = [2]\r\n').runs == clean


def test_a_runs_name_follows_its_options_and_its_input_file():
    def name(options):
        study = study_of(SERIES + f"options = {{{options}}}")
        return study.name_of(study.runs[0])

    Path("f.npy").write_text("one")
    first = name('rhs = "f.npy", repeat = 3')
    assert name('repeat = 3, rhs = "f.npy"') == first != name('rhs = "f.npy", repeat = 4')
    stamp = Path("f.npy").stat().st_mtime_ns
    os.utime("f.npy", (1, 1))
    assert name('rhs = "f.npy", repeat = 3') == first
    Path("f.npy").write_text("two")
    os.utime("f.npy", ns=(stamp, stamp))
    assert name('rhs = "f.npy", repeat = 3') != first


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no [[series]]"),
        ("[[series]\n", "line 1"),
        ('[[series]]\napp = "ftt"', "series 1: app"),
        (SERIES + "rank = [1]", "did you mean 'ranks'"),
        (SERIES + "ranks = [1, 0]", "series 1: ranks"),
        (SERIES + "ranks = 1.5", "series 1: ranks"),
        (SERIES + "ranks = nan", "series 1: ranks"),
        (SERIES + 'label = "a\\u001b[2Jb"', "one line of text"),
        (SERIES + "threads = []", "empty list"),
        (SERIES + "threads = true", "series 1: threads"),
        (SERIES + "options = {size = [[8, 8, 4]]}", "options.size"),
        (SERIES + 'options = {json = "x"}', "options.json"),
        (SERIES + 'scaling = "weak"\nranks = [1, 2]\noptions = {size = [8, 9, 10]}', "pairs up"),
        (SERIES + 'scaling = "weak"\nranks = [1, 2]', "needs size"),
        (SERIES + 'scaling = "weak"\nranks = [1, 2]\noptions = {size = "1.25e1"}', "whole numbers"),
        ('[launcher]\nkind = "pbs"\n' + SERIES, "launcher.kind"),
        (SERIES + f"ranks = {list(range(1, 200))}\nthreads = {list(range(1, 200))}", "limit"),
    ],
)
def test_a_mistake_is_named_by_its_key(text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        study_of(text)
