"""Searches in bases that are too large for a dense matrix, where Lanczos goes by three terms."""

import itertools
from pathlib import Path

import pytest

from support.nuclei import DenseModel, column, nucleons, random_force, snt_text, states_of
from support.running import assert_refused, record_of, run

SD = [(0, 2, 3), (0, 2, 5), (1, 0, 1)]
ORBITS = [(*orbit, kind) for kind in (0, 1) for orbit in SD]


def independent_species(seed, count):
    """Writes one force for three protons and three neutrons, and none between them. Returns its levels.

    Each is a level of the protons with one of the neutrons, so most have a twin with the same J.
    """
    one_body, two_body = random_force(ORBITS[:3], seed)
    alone = DenseModel(ORBITS, (3, 0), 1, 0).levels(one_body, two_body, count)
    one_body |= {(a + 3, b + 3): value for (a, b), value in one_body.items()}
    two_body |= {(a + 3, b + 3, c + 3, d + 3, j): value for (a, b, c, d, j), value in two_body.items()}
    Path("force.snt").write_text(snt_text(ORBITS, one_body, two_body))
    return sorted(
        (p["energy"] + n["energy"], j)
        for p, n in itertools.product(alone, repeat=2)
        for j in range(round(abs(p["j"] - n["j"])), round(p["j"] + n["j"]) + 1)
    )


def least_memory(*options):
    layout = record_of("ci", *options, "--dry-run")["layout"]
    spare = layout["vectors"] - options[options.index("--states") + 1] - 7
    return (layout["modelled_memory_bytes"] - spare * 8 * layout["dimension"] + 10) / 1e9


@pytest.mark.parametrize(
    ("seed", "states", "tolerance", "ranks", "is_tight"),
    [
        (1, 12, 1e-5, None, False),
        (2, 9, 1e-10, 3, False),
        (3, 8, 1e-5, None, True),
        pytest.param(4, 20, 1e-5, 5, False, marks=pytest.mark.slow),
        pytest.param(5, 50, 1e-5, None, False, marks=pytest.mark.slow),
    ],
)
def test_species_without_a_force_between_them_give_every_twin(seed, states, tolerance, ranks, is_tight):
    expected = independent_species(seed, states)
    options = ["--interaction", "force.snt", *nucleons(3, 3), "--states", states, "--tolerance", tolerance]
    options += ["--memory", least_memory(*options)] if is_tight else []
    found = states_of(*options, ranks=ranks)
    assert column(found, "energy") == pytest.approx([energy for energy, _ in expected[:states]], abs=1e-8)
    for state in found:
        [same, *_] = [
            (energy, j) for energy, j in expected if j == state["j"] and abs(energy - state["energy"]) < 1e-8
        ]
        expected.remove(same)


@pytest.mark.parametrize("seed", range(3))
def test_the_levels_of_one_m_are_those_of_a_lower_one_with_enough_spin(seed):
    # The basis of the higher M is small enough for full reorthogonalisation, which dense matrices check.
    force = ["--force", "random", "--seed", seed, *nucleons(2, 4)]
    low = states_of(*force, "--states", 20, ranks=[None, 2, 5][seed])
    expected = [state for state in low if state["j"] >= 4]
    high = states_of(*force, "--twice-m", 8, "--states", len(expected))
    assert column(high, "energy") == pytest.approx(column(expected, "energy"), abs=1e-8)
    for name in ("j", "t"):
        assert column(high, name) == column(expected, name)


def test_pairing_in_a_large_basis_gives_its_seniority_levels():
    found = states_of("--space", "pf", "--force", "pairing", *nucleons(0, 6), "--states", 6)
    assert column(found, "energy") == pytest.approx([-24] + [-14] * 5, abs=1e-9)
    assert all(j == round(j) for j in column(found, "j"))


def test_a_tolerance_below_the_rounding_errors_fails():
    done = run("ci", *nucleons(2, 4), "--strength", 1000, "--tolerance", 1e-11, "--states", 2)
    assert_refused(done, "did not converge", status=1)


def test_sharp_states_take_one_product_for_each_symmetry():
    record = record_of("ci", *nucleons(2, 4), "--repeat", 1)
    calls = {region["path"]: region["calls"] for region in record["outside_job"]}
    search = record["result"]["lanczos"]
    assert (search["rounds"], calls["set_up/lanczos/observables"]) == (2, 2)
    assert calls["set_up/lanczos/product"] == search["products"] + 5
