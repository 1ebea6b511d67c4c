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
def test_sixty_four_ranks_receive_the_boxes_of_table_one(monkeypatch):
    monkeypatch.setenv("ROOFBEAM_MOST_RANKS", "64")
    record = uniform_periodic_tree(cells=64, ranks=64)
    result, layout = record["result"], record["layout"]
    assert result["halo_multipoles"][3:] == [(2**i + 4) ** 3 - 8**i for i in (1, 2, 3)]
    assert 0 < max(result["halo_multipoles"][:3]) <= 26 * 8
    assert result["halo_leaves"] == layout["halo_leaves"] == (2**3 + 2) ** 3 - 8**3
    assert result["pairs"] == layout["pairs"] == 27 * 8 * 64**3
    assert result["m2l_pairs"] == layout["m2l_pairs"] == 189 * sum(8**level for level in range(1, 6))
    for name in ("p2p", "m2l"):
        assert region(record, name)["counted"]["flops"] == region(record, name)["modelled"]["flops"]
    for name in ("p2p_halo", "m2l_halo"):
        for key in ("messages", "message_bytes"):
            assert region(record, name)["counted"][key] == region(record, name)["modelled"][key]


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
    record, messages, size = monitored_sends("fmm", *options, ranks=3, kind="E")
    exchanges = [
        each["counted"]
        for each in record["regions"]
        if each["path"].split("/")[-1] in ("migrate", "halo_plan", "post")
    ]
    in_collectives = 3 * 3 * 2  # Three exchanges of counts among three ranks.
    assert messages == sum(counted["messages"] for counted in exchanges) - in_collectives
    assert size == sum(counted["message_bytes"] for counted in exchanges) - 8 * in_collectives


@pytest.mark.resources
def test_peak_memory_is_foretold_and_within_bounds():
    record = record_of("fmm", "--particles", 10**6, *ONCE, threads=2)
    assert record["peak_memory_bytes"] < 400e6
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)
