"""Counted work against the model, the paper's Table 1 and Open MPI's own monitoring; balance and memory."""

import numpy as np
import pytest

from support.charges import lattice, solve
from support.running import monitored_sends, needs_open_mpi, record_of

ONCE = ["--repeat", 1, "--warmup", 0]
KERNELS = ["p2m", "m2m", "p2p", "m2l", "l2l", "l2p"]


def region(record, name):
    return next(each for each in record["regions"] if each["path"] == f"job/evaluate/{name}")


def uniform_periodic_tree(*options, cells=32, **layout):
    """Eight points in each leaf."""
    np.save("f.npy", np.random.default_rng(1).random((cells, cells, cells)))
    return record_of(
        "fmm", "--rhs", "f.npy", "--leaf-size", 8, "--tolerance", 1e-2, *ONCE, *options, **layout
    )


@pytest.mark.parametrize("m2l", ["compressed", "fft", "taylor"])
def test_a_uniform_tree_counts_what_its_model_says(m2l):
    record = uniform_periodic_tree("--m2l", m2l, cells=16, threads=2)
    for name in KERNELS:
        counted, modelled = (region(record, name)[kind] for kind in ("counted", "modelled"))
        assert counted == {key: modelled.get(key, 0) for key in counted}, name


@needs_open_mpi
@pytest.mark.resources
@pytest.mark.parametrize("exchange", ["messages", "shared"])
def test_sixty_four_ranks_receive_the_boxes_of_table_one(monkeypatch, exchange):
    monkeypatch.setenv("ROOFBEAM_MOST_RANKS", "64")
    record = uniform_periodic_tree("--exchange", exchange, cells=64, ranks=64)
    result, layout = record["result"], record["layout"]
    assert result["halo_multipoles"][3:] == [(2**i + 4) ** 3 - 8**i for i in (1, 2, 3)]
    assert 0 < max(result["halo_multipoles"][:3]) <= 26 * 8
    assert result["halo_leaves"] == layout["halo_leaves"] == (2**3 + 2) ** 3 - 8**3
    assert result["pairs"] == layout["pairs"] == 27 * 8 * 64**3
    assert result["m2l_pairs"] == layout["m2l_pairs"] == 189 * sum(8**level for level in range(1, 6))
    for name in ("p2p", "m2l"):
        assert region(record, name)["counted"]["flops"] == region(record, name)["modelled"]["flops"]
    for name in ("p2p_halo", "m2l_halo"):
        for key in ("messages", "message_bytes", "shared_bytes"):
            assert region(record, name)["counted"].get(key) == region(record, name)["modelled"].get(key)


def test_a_free_lattice_has_the_pairs_of_a_cube_with_faces():
    points = lattice(range(24))
    _, record = solve(np.c_[points, np.ones(len(points))], "--leaf-size", 16, "--tolerance", 1e-2, ranks=5)
    assert record["result"]["pairs"] == (3 * 12 - 2) ** 3 * 8**2


@pytest.mark.parametrize("distribution", ["cube", "sphere", "plummer"])
def test_a_dry_run_foretells_the_flops(distribution):
    options = ["--particles", 300_000, "--distribution", distribution, "--tolerance", 1e-2]
    real = record_of("fmm", *options, *ONCE, threads=2)
    assert record_of("fmm", *options, "--dry-run")["job"]["flops"] == pytest.approx(
        real["job"]["flops"], rel=0.15
    )


def test_a_dry_run_of_a_million_ranks():
    record = record_of("fmm", "--particles", 10**12, "--dry-run", "--ranks", 10**6)
    assert record["job"]["flops"] > 10**16
    assert all(each["modelled"]["bytes"] >= 0 for each in record["regions"])


def test_work_on_a_plummer_set_is_balanced_over_eight_ranks():
    record = record_of("fmm", "--particles", 100_000, "--distribution", "plummer", *ONCE, ranks=8)
    assert 0 < record["regions"][0]["flop_imbalance"] < 0.15


@needs_open_mpi
def test_halos_agree_with_open_mpi():
    options = ["--particles", 5000, "--distribution", "plummer", "--tolerance", 1e-2]
    counted = {}
    for exchange in ("messages", "shared"):
        record, messages, size = monitored_sends("fmm", *options, "--exchange", exchange, ranks=3, kind="E")
        exchanges = [
            each["counted"]
            for each in record["regions"]
            if each["path"].split("/")[-1] in ("partition", "migrate", "halo_plan", "post")
        ]
        assert messages == sum(each["messages"] for each in exchanges)
        assert size == sum(each["message_bytes"] for each in exchanges)
        counted[exchange] = (size, sum(each.get("shared_bytes", 0) for each in exchanges))
    assert counted["messages"][0] > 0
    assert counted["shared"] == counted["messages"][::-1]


def test_partitioning_sends_what_its_model_says():
    options = ["--particles", 40_000, "--tolerance", 1e-2, "--leaf-size", 20, "--exchange", "messages"]
    regions = {each["path"]: each for each in record_of("fmm", *options, *ONCE, ranks=8)["regions"]}
    for name in ("tree/partition", "tree/migrate", "evaluate/migrate"):
        counted, modelled = regions[f"job/{name}"]["counted"], regions[f"job/{name}"]["modelled"]
        assert counted["messages"] == modelled["messages"], name
        assert counted["message_bytes"] == pytest.approx(modelled["message_bytes"], rel=0.05), name


def test_ranks_without_a_leaf_are_said_to_be_idle():
    options = ["--particles", 20, "--tolerance", 1e-2]
    assert record_of("fmm", *options, *ONCE, ranks=3)["layout"]["idle_ranks"] == 2
    assert record_of("fmm", *options, "--dry-run", "--ranks", 999_983)["layout"]["idle_ranks"] == 999_982
    assert record_of("fmm", "--dry-run", "--ranks", 7)["layout"]["idle_ranks"] == 0


@pytest.mark.resources
def test_peak_memory_is_foretold_and_within_bounds():
    record = record_of("fmm", "--particles", 10**6, *ONCE, threads=2)
    assert record["peak_memory_bytes"] < 400e6
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)
