"""Counted work against the model, the dry run and Open MPI's own monitoring; memory."""

import math

import numpy as np
import pytest

from support.running import monitored_sends, needs_open_mpi, record_of

WORK = ["flops", "bytes", "messages", "message_bytes", "shared_bytes"]


def work_in(counts):
    return [counts.get(key, 0) for key in WORK]


def assert_counted_as_modelled(record):
    for region in record["regions"]:
        if "modelled" in region:
            assert work_in(region["modelled"]) == work_in(region["counted"]), region["path"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--bc periodic",
        "--bc periodic --exchange messages",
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
    assert_counted_as_modelled(record)


@pytest.mark.parametrize("exchange", ["shared", "messages"])
@pytest.mark.parametrize("options", ["", "--coefficient k.npy", "--coefficient k.npy --coarsening boxes"])
def test_idle_ranks_change_neither_the_answer_nor_the_models(options, exchange):
    np.save("k.npy", 1 + np.random.default_rng(0).random((50, 48, 46)))
    problem = ["--size", "50,48,46", "--bc", "periodic,dirichlet,neumann", "--repeat", 1, *options.split()]
    assert record_of("mg", *problem, "--output", "alone.npy")["layout"]["idle_ranks"] == 0
    record = record_of("mg", *problem, "--output", "u.npy", "--exchange", exchange, ranks=11)
    assert record["layout"]["idle_ranks"] == 11 - math.prod(record["layout"]["grid"]) > 0
    assert_counted_as_modelled(record)
    alone = np.load("alone.npy")
    assert abs(np.load("u.npy") - alone).max() < 1e-8 * abs(alone).max()


def test_a_dry_run_that_assumes_the_right_cycles_foretells_the_counts():
    options = ["--size", 64, "--tolerance", 1e-4]
    real = record_of("mg", *options, ranks=3)
    dry = record_of("mg", *options, "--dry-run", "--ranks", 3)
    assert f"takes {real['result']['cycles']} cycles" in dry["assumptions"][0]
    assert work_in(dry["job"]) == work_in(real["job"])


def test_a_dry_run_of_a_million_ranks():
    record = record_of("mg", "--size", 16384, "--dry-run", "--ranks", 1_000_000)
    assert math.prod(record["layout"]["grid"]) == 1_000_000
    assert 16 * 164**3 < record["peak_memory_bytes"] < 40 * 164**3
    assert record["job"]["flops"] > 500 * 16384**3


@needs_open_mpi
@pytest.mark.parametrize("options", ["--bc periodic", "--passes separate --coarse-ranks naive"])
@pytest.mark.parametrize("exchange", ["shared", "messages"])
def test_exchanges_agree_with_open_mpi(options, exchange):
    problem = ["--size", "50,40,36", "--exchange", exchange, *options.split()]
    record, messages, size = monitored_sends("mg", *problem, ranks=6, kind="E")
    exchanges = [region["counted"] for region in record["regions"] if region["path"].endswith("/exchange")]
    assert messages == sum(counted["messages"] for counted in exchanges)
    assert size == sum(counted["message_bytes"] for counted in exchanges)
    assert (messages > 0) == (exchange == "messages")


@pytest.mark.resources
@pytest.mark.parametrize(("ranks", "threads"), [(2, 1), (1, 2)])
def test_peak_memory_is_foretold_and_within_bounds(ranks, threads):
    record = record_of("mg", "--size", 256, "--repeat", 1, "--warmup", 0, ranks=ranks, threads=threads)
    assert record["total_peak_memory_bytes"] / 256**3 < 32
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)
