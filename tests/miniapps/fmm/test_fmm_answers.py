"""Known sums, inputs that have broken other codes, and the Poisson problem."""

import numpy as np
import pytest

from support.charges import direct_sum, ewald_sum, lattice, random_charges, relative_error, solve
from support.running import assert_refused, record_of, run
from support.whole_runs import models_outside


@pytest.mark.parametrize(("copies", "ranks"), [(200, None), (300_000, 3)])
def test_coincident_points(copies, ranks):
    found, record = solve([[0, 0, 0, 1]] * copies + [[1, 0, 0, 1]], ranks=ranks)
    assert np.abs(found[:-1] - [1, 1, 0, 0]).max() < 1e-6
    assert found[-1] == pytest.approx([copies, -copies, 0, 0], abs=1e-6 * copies)
    assert record["result"]["pairs"] < 10**5


def test_tiny_sets_leave_ranks_empty():
    assert solve([[0.3, 0.2, 0.1, 1]], ranks=4)[0].tolist() == [[0, 0, 0, 0]]
    assert solve([[0, 0, 0, 1], [0, 0.5, 0, 1]], ranks=4)[0] == pytest.approx(
        np.array([[2, 0, 4, 0], [2, 0, -4, 0]])
    )


@pytest.mark.parametrize("options", [["--tolerance", 1e-6], ["--tolerance", 1e-9, "--leaf-size", 16]])
def test_points_on_box_centres_and_faces(options):
    points = lattice(range(-8, 9))
    sources = np.c_[points, (-1) ** points.sum(axis=1)]
    found, _ = solve(sources, *options, ranks=2)
    centre = found[len(found) // 2]
    exact = -1.6796412454744925
    assert centre == pytest.approx([exact, 0, 0, 0], abs=2 * options[1])


@pytest.mark.parametrize(("count", "outlier"), [(1000, 1e9), (50_000, -1e60)])
def test_more_depth_than_a_key_holds(count, outlier):
    found, record = solve([[x, 0, 0, 1] for x in range(count)] + [[outlier, 0, 0, 0]], ranks=2)
    assert found[0, 0] == pytest.approx(
        7.484470860550345 if count == 1000 else (1 / np.arange(1, count)).sum(), rel=1e-6
    )
    assert record["result"]["pairs"] < 2000 * count


@pytest.mark.parametrize(("scale", "shift"), [(1e-20, 0), (3e22, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(scale, shift):
    sources = random_charges(8000) * [scale, scale, scale, 1 / scale] + [shift, shift, -shift, 0]
    found, record = solve(sources, threads=2)
    assert relative_error(found[::16], direct_sum(sources, sources[::16])) < 4e-7
    assert record["result"]["raises"] == 0


def test_charges_of_one_sign_and_targets_on_the_sources():
    sources = np.abs(random_charges(20_000))
    found, _ = solve(sources, ranks=3)
    assert relative_error(found[::50], direct_sum(sources, sources[::50])) < 1e-6
    assert relative_error(solve(sources, targets=sources[::-1, :3], ranks=3)[0][::-1], found) < 1e-6


@pytest.mark.parametrize("tolerance", [1e-6, pytest.param(1e-12, marks=pytest.mark.slow)])
@pytest.mark.parametrize("crystal", ["NaCl", "CsCl", "one charge"])
def test_madelung_constants(crystal, tolerance):
    points = lattice(range(2 if tolerance < 1e-6 else 16))
    sources, side, exact = {
        "NaCl": (np.c_[points, (-1) ** points.sum(axis=1)], points.max() + 1, -1.747564594633183),
        "CsCl": (np.array([[0, 0, 0, 1], [1, 1, 1, -1]]), 2, -1.762674773070989 / np.sqrt(3)),
        "one charge": (np.array([[0.3, -7.5, 0.5, 1]]), 1, -2.837297479480619),
    }[crystal]
    found, _ = solve(sources, "--periodic", side, "--tolerance", tolerance, ranks=2)
    assert found[:, 0] == pytest.approx(exact * sources[:, 3], rel=2 * tolerance, abs=0)
    assert np.sqrt((found[:, 1:] ** 2).mean()) < tolerance


def test_a_periodic_set_with_net_charge_and_a_dipole():
    sources = random_charges(400) * [5, 5, 5, 1] + [-1, 0, 100, 0.3]
    targets = random_charges(50, seed=2)[:, :3] * 7
    found, _ = solve(
        sources, "--periodic", 1.7, "--leaf-size", 10, "--tolerance", 1e-8, targets=targets, ranks=3
    )
    assert relative_error(found, ewald_sum(sources, targets, 1.7)) < 1e-8


def test_the_order_rises_where_the_field_cancels():
    points = lattice(range(20))
    sources = np.c_[points, np.ones(len(points))]
    found, record = solve(sources, "--periodic", 20, "--tolerance", 1e-4)
    assert record["result"]["raises"] > 0
    calls = {region["path"]: region["calls"] for region in record["outside_job"]}
    assert calls["accuracy/check"] == record["result"]["raises"] + 1
    assert (
        record["parameters"]["order"]
        > record_of("fmm", "--tolerance", 1e-4, "--dry-run")["parameters"]["order"]
    )
    assert found[:, 0] == pytest.approx(-2.837297479480619, rel=1e-4)


def test_few_points_need_no_operators():
    sources = random_charges(3000)
    found, record = solve(sources, "--tolerance", 1e-12, ranks=3)
    assert relative_error(found[::10], direct_sum(sources, sources[::10])) < 1e-12
    assert not any(region["path"].endswith("operators") for region in record["outside_job"])


@pytest.mark.parametrize("m2l", ["fft", "taylor"])
def test_a_chosen_m2l_is_never_replaced_by_the_direct_sum(m2l):
    record = record_of("fmm", "--particles", 2000, "--m2l", m2l, "--dry-run")
    assert "set_up/operators" in models_outside(record)


@pytest.mark.parametrize(("problem", "is_foreseen"), [("--size=37", True), ("--size=36", False)])
def test_foresight_is_modelled_where_it_runs(problem, is_foreseen):
    record = record_of("fmm", problem, "--tolerance", 1e-2, "--repeat", 1, "--warmup", 0)
    assert ("set_up/foresight" in models_outside(record)) == is_foreseen
    assert any(region["path"] == "set_up/foresight" for region in record["outside_job"]) == is_foreseen


@pytest.mark.parametrize(("particles", "tolerance"), [(500, 1e-3), (2000, 1e-6), (6000, 1e-12)])
def test_a_direct_sum_is_modelled_with_all_its_pairs(particles, tolerance):
    record = record_of("fmm", "--particles", particles, "--tolerance", tolerance, "--repeat", 1)
    assert record["layout"]["pairs"] == record["result"]["pairs"] == particles**2


def test_single_precision_serves_in_a_periodic_cube():
    record = record_of("fmm", "--particles", 200_000, "--periodic", 1, "--repeat", 1, "--warmup", 0, ranks=3)
    assert record["result"]["raises"] == 0
    assert record["parameters"]["precision"] == "single"


def test_a_crystal_where_both_potential_and_gradient_vanish():
    points = lattice(range(2))
    found, record = solve(np.c_[points, (-1) ** points.sum(axis=1)], "--periodic", 2, targets=points + 0.5)
    assert record["result"]["vanishing"] == ["potential", "gradient"]
    assert np.abs(found).max() < 1e-5


def test_the_field_of_neutral_molecules_is_right_far_from_them():
    ions = random_charges(3000)
    sources = np.r_[ions, ions * [1, 1, 1, -1] + [0.003, 0, 0, 0]]
    targets = random_charges(1000, seed=2)[:, :3] * 1e3 + 20
    assert relative_error(solve(sources, targets=targets)[0], direct_sum(sources, targets)) < 1e-6


def test_a_miss_exits_with_one_and_writes_no_result(tmp_path):
    assert_refused(run("fmm", "--order", 4, "--output", "out.npy", ranks=2), "Raise --order", status=1)
    assert not (tmp_path / "out.npy").exists()


def test_built_in_sets_are_the_same_on_any_ranks():
    results = []
    for ranks in (1, 5):
        record_of(
            "fmm",
            "--particles",
            3001,
            "--distribution",
            "plummer",
            "--output",
            "out.npy",
            "--repeat",
            1,
            ranks=ranks,
        )
        results.append(np.load("out.npy"))
    assert relative_error(*results) < 1e-6


def test_the_poisson_problem_converges_at_fourth_order():
    errors = []
    for cells in (10, 20):
        x, y, z = np.meshgrid(*[2 * np.pi * (np.arange(cells) + 0.5) / cells] * 3, indexing="ij")
        exact = np.sin(x) * np.cos(y + 1) + np.cos(z - y)
        np.save("f.npy", 2 * (2 * np.pi / 3) ** 2 * exact + 5)
        record = record_of(
            "fmm", "--rhs", "f.npy", "--length", 3, "--output", "u.npy", "--repeat", 1, ranks=3
        )
        assert record["result"]["rhs_mean"] == pytest.approx(5)
        errors.append(np.abs(np.load("u.npy") - exact).max())
    assert errors[0] / errors[1] == pytest.approx(16, rel=0.1)
    assert errors[1] < 1e-3


def dipoles(count, length):
    centres = random_charges(count, seed=3)[:, :3]
    return np.c_[
        np.r_[centres, centres + np.array([length, 0, 0])], np.repeat([1 / length, -1 / length], count)
    ]


def test_tight_dipoles_are_no_vanishing_field():
    sources, targets = dipoles(1200, 2**-26), random_charges(300, seed=4)[:, :3]
    found, record = solve(sources, targets=targets)
    assert relative_error(found, direct_sum(sources.astype(np.longdouble), targets)) < 1e-6
    assert "vanishing" not in record["result"]


def test_a_field_that_rounding_hides_exits_with_one(tmp_path):
    np.save("sources.npy", dipoles(1200, 2**-36))
    np.save("targets.npy", random_charges(300, seed=4))
    done = run("fmm", "--input", "sources.npy", "--targets", "targets.npy", "--output", "out.npy")
    assert_refused(done, "cancel down to rounding", status=1)
    assert not (tmp_path / "out.npy").exists()


def test_a_potential_that_vanishes_on_a_mirror_plane_is_said_to():
    ions = random_charges(1500) + np.array([0.01, 0, 0, 0])
    sources = np.r_[ions, ions * [-1, 1, 1, -1]]
    targets = random_charges(200, seed=2)[:, :3] * [0, 1, 1]
    found, record = solve(sources, targets=targets)
    exact = direct_sum(sources, targets)
    assert record["result"]["vanishing"] == ["potential"]
    assert "the exact potential vanishes" in record["verification"]["method"]
    assert np.linalg.norm(found[:, 1:] - exact[:, 1:]) < 1e-6 * np.linalg.norm(exact[:, 1:])
    assert np.abs(found[:, 0]).max() < 1e-4


@pytest.mark.parametrize(("origin", "ranks"), [(0.3, None), (-7.7, 3), (4.21 * 2 / 3, 2)])
def test_a_cell_that_lists_its_faces_and_corners_twice(origin, ranks):
    steps = lattice(range(3))
    charges = (-1) ** steps.sum(axis=1) * 0.5 ** (steps != 1).sum(axis=1)
    found, _ = solve(np.c_[origin + 2.105 * steps, charges], "--periodic", 4.21, ranks=ranks)
    assert found[:, 0] == pytest.approx(-1.747564594633183 / 2.105 * np.sign(charges), rel=1e-6)


@pytest.mark.parametrize(("kind", "ranks"), [(np.float64, 5), (np.float32, 2)])
def test_targets_on_many_images_of_the_sources(kind, ranks):
    sources = (random_charges(4) * [3.3, 3.3, 3.3, 1]).astype(kind)
    shifts = 3.3 * lattice(range(-4, 5))
    targets = (sources[:, None, :3] + shifts).reshape(-1, 3).astype(kind)
    found, _ = solve(sources, "--periodic", 3.3, "--leaf-size", 20, targets=targets, ranks=ranks)
    exact = ewald_sum(sources.astype(float), sources.astype(float), 3.3)
    assert relative_error(found, np.repeat(exact, len(shifts), axis=0)) < 1e-6


def test_close_points_in_a_periodic_cube_are_not_taken_for_images():
    sources = np.array(
        [
            [1e-30, 0, 0, 1],
            [3e-30, 0, 0, -1],
            [0.5, 0, 0.5, 1],
            [0.5, 1 - 2**-30, 0.5, -1],
            [2.25, 0.25, 0, 0],
        ]
    )
    found, _ = solve(sources, "--periodic", 1, ranks=2)
    assert found[:4, 0] == pytest.approx([-5e29, 5e29, -(2**30), 2**30], rel=1e-6)
