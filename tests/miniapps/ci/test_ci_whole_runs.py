"""The models of the search, against what runs count; and the products that a dry run expects."""

import pytest

from support.nuclei import nucleons
from support.running import record_of
from support.whole_runs import counted_and_modelled, models_outside

SEARCH = "set_up/lanczos/"
ONCE = ["--repeat", 1, "--warmup", 0]


def iterations(record):
    return record["outside_job_model"]["iterations"]


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, [*nucleons(2, 2), "--states", 20]),
        (3, [*nucleons(2, 2), "--states", 1, "--algorithm", "balanced", "--checkpoint", "search"]),
        (5, [*nucleons(1, 3), "--states", 2, "--fragments", 2]),
        (1, [*nucleons(2, 4), "--states", 8]),
        (3, [*nucleons(2, 4), "--states", 2, "--tolerance", 1e-9]),
        (2, ["--space", "1-2", *nucleons(1, 2), "--states", 2]),
    ],
)
def test_the_search_counts_what_its_models_say(ranks, options):
    record = record_of("ci", *options, *ONCE, ranks=ranks)
    pairs = counted_and_modelled(record)
    for path, (counted, modelled) in pairs.items():
        assert counted["calls"] == pytest.approx(modelled["calls"], rel=0.05), path
    # A second pass of orthogonalisation is not foreseen, and the other parity's product is only alike.
    for name in ["product", "observables", "vectors", "restart", "ritz", "allreduce", "allocate"]:
        counted, modelled = pairs[SEARCH + name]
        assert counted == pytest.approx(modelled, rel=0.05), name
        assert models_outside(record)[SEARCH + name]["part"] == "solving"
    assert iterations(record)["made"] == record["result"]["lanczos"]["products"]


@pytest.mark.parametrize(("valence", "states"), [((2, 4), 1), ((3, 3), 5), ((2, 3), 10), ((2, 4), 20)])
def test_the_expected_products_are_near_the_true_ones(valence, states):
    options = [*nucleons(*valence), "--states", states, *ONCE]
    expected = iterations(record_of("ci", *options, "--dry-run"))["assumed"]
    assert expected == pytest.approx(record_of("ci", *options)["result"]["lanczos"]["products"], rel=0.35)


def test_a_dry_run_expects_more_products_for_a_harder_search():
    def expected(*options):
        record = record_of("ci", "--space", "1-2", *nucleons(3, 3), *options, "--dry-run", "--ranks", 7)
        assert any(f"{iterations(record)['assumed']} products" in line for line in record["assumptions"])
        return iterations(record)["assumed"]

    usual = expected("--parity", "+")
    assert expected("--parity", "+", "--states", 100) > 5 * usual
    assert expected("--parity", "+", "--tolerance", 1e-10) > usual
    assert expected("--parity", "+", "--memory", 0.0225) > usual
    assert expected() == usual + expected("--parity", "-")


def test_without_states_there_is_no_search():
    record = record_of("ci", "--states", 0, "--dry-run")
    assert "iterations" not in record["outside_job_model"]
    assert {model["part"] for model in models_outside(record).values()} == {"set_up", "checking"}


def test_a_resumed_search_models_only_its_own_products():
    options = [*nucleons(2, 2), "--checkpoint", "search", *ONCE]
    record_of("ci", *options, "--states", 2)
    record = record_of("ci", *options, "--states", 4)
    search = record["result"]["lanczos"]
    assert iterations(record) == {"assumed": 0, "made": search["products"] - search["resumed_after"]}
    counted, modelled = counted_and_modelled(record)[SEARCH + "checkpoint"]
    assert counted["bytes"] == modelled["bytes"] > 0
