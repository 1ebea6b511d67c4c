"""Spectra against a dense Hamiltonian and against formulas. No outside file is needed."""

import math
import random
import subprocess
import time
from pathlib import Path

import pytest

from roofbeam.programs import program
from support.nuclei import DenseModel, allowed_elements, column, nucleons, snt_text, states_of
from support.running import assert_refused, record_of, run

PROTON_ORBITS = [(0, 1, 3, 0), (0, 0, 1, 0), (1, 0, 1, 0), (0, 1, 1, 0)]
NEUTRON_ORBITS = [(0, 0, 1, 1), (0, 1, 3, 1), (0, 2, 5, 1), (1, 0, 1, 1)]


@pytest.mark.parametrize(
    ("valence", "twice_m", "parity", "excitation", "algorithm", "ranks"),
    [
        ((2, 2), 0, "+", 4, "blocked", 1),
        ((3, 2), 1, "-", 2, "original", 2),
        ((1, 3), 2, "+", None, "locality", 3),
        ((2, 3), -3, "+", 3, "balanced", 7),
        ((0, 4), 0, "-", None, "blocked", 3),
        ((1, 0), 1, "+", None, "blocked", 7),
        ((9, 1), 0, "+", None, "blocked", 2),
    ],
)
def test_a_random_hamiltonian_has_the_spectrum_of_its_dense_matrix(
    valence, twice_m, parity, excitation, algorithm, ranks
):
    chance = random.Random(sum(valence))
    orbits = PROTON_ORBITS + NEUTRON_ORBITS
    one_body = {pair: chance.uniform(-3, 3) for pair in [*((a, a) for a in range(8)), (2, 1), (4, 7)]}
    two_body = {element: chance.uniform(-1, 1) for element in allowed_elements(orbits)}
    Path("random.snt").write_text(snt_text(orbits, one_body, two_body))
    least = sum(max(0, count - 2) for count in valence)
    dense = DenseModel(orbits, valence, twice_m, "+-".index(parity), least + (excitation or math.inf))
    expected = dense.levels(one_body, two_body, 6)

    options = ["--interaction", "random.snt", *nucleons(*valence), "--twice-m", twice_m, "--parity", parity]
    options += ["--max-excitation", excitation] if excitation else []
    result = record_of(
        "ci", *options, "--lawson", 0, "--states", 6, "--algorithm", algorithm, ranks=ranks, threads=2
    )["result"]
    assert result["dimension"] == len(dense.basis)
    for name, error in (("energy", 1e-9), ("j", 1e-6), ("t", 1e-4)):
        assert column(result["states"], name) == pytest.approx(column(expected, name), abs=error)
    for found, level in zip(column(result["states"], "occupations"), expected, strict=True):
        assert found["protons"] + found["neutrons"] == pytest.approx(level["occupations"], abs=1e-4)


def seniority_energy(pairs, particles, seniority):
    return -(particles - seniority) * (2 * pairs - particles - seniority + 2) / 4


@pytest.mark.parametrize(("ranks", "states"), [(1, 20), (3, 5)])
def test_pairing_gives_every_copy_of_the_seniority_levels_with_a_sharp_j(ranks, states):
    found = states_of(
        "--force", "pairing", "--strength", 0.5, *nucleons(0, 4), "--states", states, ranks=ranks
    )
    # A broken pair is any state of two neutrons in sd but the paired one.
    broken_pairs = [0, 0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 4]
    seniorities = ([0] + [2] * len(broken_pairs) + [4] * 20)[:states]
    assert column(found, "energy") == pytest.approx(
        [0.5 * seniority_energy(6, 4, v) for v in seniorities], abs=1e-9
    )
    spins = column(found, "j")
    assert all(j == round(j) for j in spins)
    assert set(column(found, "t")) == {2}
    assert states < 14 or sorted(spins[1:14]) == broken_pairs


def test_degenerate_levels_have_a_sharp_isospin_too():
    found = states_of("--space", "p", "--force", "pairing", "--strength", 0, *nucleons(1, 1), "--states", 20)
    spins = [(0, 1), (0, 1), (1, 0), (1, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 1), (3, 0)]
    assert sorted((state["j"], state["t"]) for state in found) == spins


def test_the_lawson_term_counts_whole_quanta_and_is_on_by_default():
    # With no other force, the levels are those of the centre of mass.
    space = ["--space", "0-3", "--force", "pairing", "--strength", 0, *nucleons(2, 1), "--max-excitation", 3]
    record = record_of("ci", *space, "--parity", "-", "--states", 200, ranks=2)
    states = record["result"]["states"]
    assert record["parameters"]["lawson"] == 10
    assert len(states) == record["result"]["dimension"]
    assert {round(quanta, 8) for quanta in column(states, "centre_of_mass_quanta")} == {0, 1, 2, 3}
    assert column(states, "energy") == pytest.approx([0] * len(states), abs=1e-8)


def test_the_lawson_term_allows_for_the_core():
    space = ["--space", "1-3", "--force", "pairing", "--strength", 0, *nucleons(6, 6), "--max-excitation", 1]
    quanta = column(states_of(*space, "--parity", "-", "--states", 100), "centre_of_mass_quanta")
    assert quanta == pytest.approx([0] * 31 + [1], abs=1e-8)


def test_the_least_memory_and_the_most_give_the_same_states():
    nucleus = ["--space", "pf", *nucleons(3, 2), "--states", 3, "--repeat", 1]
    roomy = record_of("ci", *nucleus)
    vector_bytes = 8 * roomy["layout"]["dimension"]
    least = roomy["layout"]["modelled_memory_bytes"] - (roomy["layout"]["vectors"] - 10) * vector_bytes
    tight = record_of("ci", *nucleus, "--memory", (least + 10) / 1e9)
    assert tight["layout"]["vectors"] == 10
    assert column(tight["result"]["states"], "energy") == pytest.approx(
        column(roomy["result"]["states"], "energy"), abs=1e-9
    )
    assert_refused(run("ci", *nucleus, "--memory", (least - 10) / 1e9), "is too little")


def test_a_killed_search_goes_on_from_its_checkpoint_on_other_ranks():
    nucleus = [*nucleons(4, 4), "--states", 4, "--repeat", 1]
    saving = [*nucleus, "--checkpoint", "search", "--checkpoint-seconds", 0]
    whole = record_of("ci", *nucleus)["result"]
    # The slowest algorithm, so that it is far from done.
    with subprocess.Popen([program("ci"), *map(str, saving), "--algorithm=original"]) as process:
        while not Path("search").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    resumed = record_of("ci", *saving, ranks=3)["result"]
    assert (
        0
        < resumed["lanczos"]["resumed_after"]
        < resumed["lanczos"]["products"]
        <= whole["lanczos"]["products"] + 2
    )
    assert column(resumed["states"], "energy") == pytest.approx(column(whole["states"], "energy"), abs=1e-9)
    again = record_of("ci", *saving)["result"]
    assert again["lanczos"]["resumed_after"] == again["lanczos"]["products"]


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda saved: saved, ["--strength", 1.1], "another problem"),
        (lambda saved: saved[:-8], [], "cut short"),
        (lambda saved: saved[:-800] + bytes(800), [], "damaged"),
        (lambda _: b"my notes\n", [], "no checkpoint"),
    ],
)
def test_a_file_that_is_not_this_search_is_refused_and_kept(spoil, options, words):
    search = [*nucleons(2, 2), "--checkpoint", "search"]
    states_of(*search)
    content = spoil(Path("search").read_bytes())
    Path("search").write_bytes(content)
    assert_refused(run("ci", *search, *options, ranks=2), words)
    assert Path("search").read_bytes() == content


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--protons 2 --neutrons 2 --twice-m 18", "reach at most 16"),
        ("--protons 2 --neutrons 2 --parity -", "no state of parity -"),
        ("--protons 2 --neutrons 2 --twice-m 1", "must be even"),
        ("--protons 13 --neutrons 2", "the orbits hold 12 protons"),
        ("--protons 2", "both --protons and --neutrons"),
        ("--space pg", "'pg' is not"),
        ("--weights 0,1 --max-excitation 2", "--weights has 2 values"),
        ("--weights 0,1,1", "needs --max-excitation"),
        ("--space 0-4 --protons 20 --neutrons 20", "determinants, and the limit"),
        ("--space 0-15 --protons 20 --neutrons 20", "and the limit"),
        ("--fragments 2", "more than the 1 ranks"),
        ("--interaction usdb.int --protons 2 --neutrons 2", "needs its orbits"),
    ],
)
def test_bad_options_are_refused(options, words):
    assert_refused(run("ci", *options.split()), words)
