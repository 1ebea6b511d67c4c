"""roofbeam-mg with a coefficient: the choice of coarsening, and the models."""

import numpy as np
import pytest

from support.poisson import apply_operator, random_rhs, solve
from support.running import assert_refused, record_of, run

ONCE = ["--repeat", 1, "--warmup", 0]


def save_rough_coefficient(shape, spread=2):
    k = np.exp(spread * np.random.default_rng(1).standard_normal(shape))
    np.save("k.npy", k)
    return k


@pytest.mark.parametrize(
    ("options", "coarsening"),
    [
        ("", "aggregates"),
        ("--method cg --tolerance 1e-6 --grid 1,1,1", "aggregates"),
        ("--coarsening boxes", "boxes"),
        ("--method v", "boxes"),
        ("--smoother sor", "boxes"),
        ("--sweeps 1,1", "boxes"),
        ("--omega 1", "boxes"),
        ("--interpolation constant", "boxes"),
        ("--passes fused", "boxes"),
        ("--coarse-ranks naive", "boxes"),
    ],
)
def test_an_option_of_the_textbook_cycle_chooses_boxes(options, coarsening):
    save_rough_coefficient((9, 8, 7), 0.1)
    record = record_of("mg", "--coefficient", "k.npy", *ONCE, *options.split())
    assert record["parameters"]["coarsening"] == coarsening
    assert ("job/grid" in [region["path"] for region in record["regions"]]) == (coarsening == "aggregates")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--coefficient k.npy --smoother sor", "only with --coarsening boxes"),
        ("--coefficient k.npy --method fmg", "needs --method cg"),
        ("--size 8", "needs --coefficient"),
    ],
)
def test_aggregates_refuse_what_they_would_ignore(options, words):
    save_rough_coefficient((8, 8, 8))
    assert_refused(run("mg", "--coarsening", "aggregates", *options.split()), words)


@pytest.mark.parametrize(
    ("options", "words"), [("--tolerance 1e-18", "below round-off"), ("--max-cycles 2", "--max-cycles")]
)
@pytest.mark.parametrize("spread", [0.1, 2])
def test_a_failed_solve_says_why(options, words, spread):
    save_rough_coefficient((20, 20, 20), spread)
    assert_refused(run("mg", "--coefficient", "k.npy", *ONCE, *options.split()), words, status=1)


@pytest.mark.parametrize(
    ("shape", "bc", "ranks"),
    [
        ((33, 35, 37), "periodic", 4),
        ((3, 200, 2), "periodic", None),
        ((300, 1, 301), "periodic,neumann,dirichlet", 3),
        ((1, 1, 3000), "neumann,neumann,dirichlet", 2),
        ((40, 1, 40), "dirichlet,dirichlet,dirichlet", None),
        ((2, 2, 1), "neumann", 7),
    ],
)
def test_awkward_shapes(shape, bc, ranks):
    k, f = save_rough_coefficient(shape, 1), random_rhs(shape, "neumann")
    u, record = solve("mg", f, "--coefficient", "k.npy", "--bc", bc, *ONCE, ranks=ranks, threads=2)
    assert record["result"]["cycles"] <= 30
    assert np.linalg.norm(f - apply_operator(k, u, bc)) < 1e-9 * np.linalg.norm(f)


def test_a_dry_run_foretells_the_work_of_a_rough_field_roughly():
    save_rough_coefficient((64, 60, 56), 1)
    real = record_of("mg", "--coefficient", "k.npy", *ONCE, ranks=3)
    dry = record_of("mg", "--coefficient", "k.npy", "--dry-run", "--ranks", 3)
    for key in ("flops", "bytes", "messages", "message_bytes"):
        assert dry["job"][key] == pytest.approx(real["job"][key], rel=0.5), key
    assert len(real["layout"]["levels"]) == len(real["layout"]["ranks_on_levels"]) > 3
    modelled = {region["path"] for region in dry["outside_job_model"]["regions"]}
    assert "set_up/coarsen/contract" in modelled <= {region["path"] for region in real["outside_job"]}


@pytest.mark.resources
def test_peak_memory_is_foretold_and_within_bounds():
    np.save("k.npy", np.where(np.random.default_rng(0).random((128, 128, 128)) < 0.3, 1e3, 1))
    record = record_of("mg", "--coefficient", "k.npy", "--tolerance", 0.1, *ONCE, threads=2)
    assert record["peak_memory_bytes"] < 130 * 128**3
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)
