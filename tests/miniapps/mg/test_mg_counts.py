"""Counted work against the model, the dry run and Open MPI's own monitoring; memory."""

import math

import pytest

from support.running import monitored_sends, needs_open_mpi, record_of

WORK = ["flops", "bytes", "messages", "message_bytes"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--bc periodic",
        "--bc periodic --precision double",
        "--method fmg",
        "--method cg --bc periodic",
        "--smoother chebyshev",
    ],
)
def test_every_level_counts_what_its_model_says(options):
    record = record_of("mg", "--size", "66,50,45", "--repeat", 1, *options.split(), ranks=3, threads=2)
    modelled = [region for region in record["regions"] if "modelled" in region]
    assert {f"job/level_{level}" for level in range(len(record["layout"]["levels"]))} < {
        region["path"] for region in modelled
    }
    for region in modelled:
        assert {key: region["modelled"][key] for key in WORK} == region["counted"], region["path"]


def test_a_dry_run_that_assumes_the_right_cycles_foretells_the_counts():
    options = ["--size", 64, "--tolerance", 1e-4]
    real = record_of("mg", *options, ranks=3)
    dry = record_of("mg", *options, "--dry-run", "--ranks", 3)
    assert f"takes {real['result']['cycles']} cycles" in dry["assumptions"][0]
    assert [dry["job"][key] for key in WORK] == [real["job"][key] for key in WORK]


def test_a_dry_run_of_a_million_ranks():
    record = record_of("mg", "--size", 16384, "--dry-run", "--ranks", 1_000_000)
    assert math.prod(record["layout"]["grid"]) == 1_000_000
    assert 16 * 164**3 < record["peak_memory_bytes"] < 40 * 164**3
    assert record["job"]["flops"] > 500 * 16384**3


@needs_open_mpi
@pytest.mark.parametrize("options", ["--bc periodic", "--passes separate --coarse-ranks naive"])
def test_exchanges_agree_with_open_mpi(options):
    record, messages, size = monitored_sends("mg", "--size", "50,40,36", *options.split(), ranks=6, kind="E")
    exchanges = [region["counted"] for region in record["regions"] if region["path"].endswith("/exchange")]
    assert messages == sum(counted["messages"] for counted in exchanges) > 0
    assert size == sum(counted["message_bytes"] for counted in exchanges)


@pytest.mark.resources
@pytest.mark.parametrize(("ranks", "threads"), [(2, 1), (1, 2)])
def test_peak_memory_is_foretold_and_within_bounds(ranks, threads):
    record = record_of("mg", "--size", 256, "--repeat", 1, "--warmup", 0, ranks=ranks, threads=threads)
    assert record["total_peak_memory_bytes"] / 256**3 < 32
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)
