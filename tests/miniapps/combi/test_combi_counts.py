"""Counted work against the model, the thesis's formula and Open MPI's own monitoring; memory."""

import pytest

from support.running import monitored_sends, needs_open_mpi, record_of

SCHEME = ["--lmin", "2,1,3,3", "--lmax", "2,1,6,6"]
WORK = ["flops", "bytes", "messages", "message_bytes", "shared_bytes"]
MESSAGES = ["--exchange", "messages"]


def regions_of(record):
    return {
        region["path"].removeprefix("job/"): region
        for region in record["regions"]
        if region["path"].count("/") == 1
    }


@pytest.mark.parametrize(("groups", "team"), [("4,4", 1), ("4,2", 2), ("4,1", 4), ("8,1", 8)])
def test_the_gather_is_that_of_the_model(groups, team):
    sizes = [int(size) for size in groups.split(",")]
    record = record_of("combi", *SCHEME, *MESSAGES, "--groups", groups, "--repeat", 1, ranks=sum(sizes))
    layout, gather = record["layout"], regions_of(record)["gather"]
    assert layout["team_sizes"] == [team, 1]
    assert gather["counted"] == {key: gather["modelled"][key] for key in WORK}
    assert (
        gather["counted"]["messages"]
        == sizes[1] * layout["gather_by_geometry"]["messages"]
        == sizes[1] * (team - 1)
    )
    # The formula takes parts to be equal, and the last ones have the boundary too.
    assert gather["counted"]["message_bytes"] == pytest.approx(
        (1 - 1 / team) * 8 * layout["exchanged_points"], rel=0.1
    )
    assert sizes[1] * layout["gather_by_geometry"]["bytes"] == pytest.approx(
        gather["counted"]["message_bytes"], rel=0.1
    )


@pytest.mark.parametrize("exchange", ["shared", "messages"])
@pytest.mark.parametrize("variant", [1, 2, 3])
@pytest.mark.parametrize(("groups", "is_even"), [("4,2", True), ("3,1x1x2x1", False)])
def test_every_region_counts_what_its_model_says(groups, is_even, variant, exchange):
    record = record_of(
        "combi",
        *SCHEME,
        "--groups",
        groups,
        "--variant",
        variant,
        "--exchange",
        exchange,
        "--repeat",
        1,
        ranks=6 if is_even else 5,
        threads=2,
    )
    for name, region in regions_of(record).items():
        # Shares of a cell are rounded, and uneven cuts leave ghosts that the model does not place.
        slack = 0.01 if variant == 3 and name == "allreduce" else 0
        keys = WORK if is_even or name != "ghosts" else ["bytes", "message_bytes", "shared_bytes"]
        assert [region["counted"][key] for key in keys] == pytest.approx(
            [region["modelled"][key] for key in keys], rel=slack, abs=0
        ), name


def test_many_threads_count_their_further_pass():
    scheme = ("--lmin", "2,2,2", "--lmax", "9,9,9", "--repeat", 1)
    one, many = (regions_of(record_of("combi", *scheme, threads=threads)) for threads in (1, 37))
    for name, region in many.items():
        assert region["counted"] == {key: region["modelled"][key] for key in WORK}
        assert region["counted"]["flops"] == one[name]["counted"]["flops"]
    assert many["hierarchize"]["counted"]["bytes"] > one["hierarchize"]["counted"]["bytes"]


def test_idle_ranks_change_no_answer():
    problem = ("--lmin", "2,2,2,2,2", "--lmax", "7,7,7,7,7", "--at", "0.3,0.1,0.7,0.9,0.5", "--repeat", 1)
    alone, awkward = (record_of("combi", *problem, "--groups", ranks, ranks=ranks) for ranks in (1, 5))
    assert (alone["layout"]["idle_ranks"], awkward["layout"]["idle_ranks"]) == (0, 1)
    assert awkward["result"]["value"] == pytest.approx(alone["result"]["value"], rel=1e-13)


def test_a_dry_run_of_the_thesis():
    groups = ",".join(["1x1x8x8x4"] + ["1x1x4x4x2"] * 8)
    options = ["--lmin", "3,1,5,5,5", "--lmax", "3,1,7,7,7", "--groups", groups, "--dry-run", "--ranks", 512]
    layout = record_of("combi", *options)["layout"]
    assert (layout["grids"], layout["sparse_grid_points"], layout["unknowns"]) == (10, 12_175_515, 29_376_270)
    assert layout["team_sizes"] == [8] + [1] * 8
    assert (layout["gather_by_geometry"]["messages"], layout["gather_by_subspace"]["messages"]) == (7, 255)


@needs_open_mpi
@pytest.mark.parametrize("exchange", ["shared", "messages"])
def test_exchanges_agree_with_open_mpi(exchange):
    record, messages, size = monitored_sends(
        "combi", *SCHEME, "--groups", "4,2", "--variant", 3, "--exchange", exchange, ranks=6, kind="E"
    )
    assert (messages, size) == (record["job"]["messages"], record["job"]["message_bytes"])


@pytest.mark.resources
@pytest.mark.parametrize("groups", ["2", "1,1"])
def test_peak_memory_is_foretold_and_within_bounds(groups):
    record = record_of(
        "combi", "--lmin", "3,1,5,5,5", "--lmax", "3,1,7,7,7", "--groups", groups, "--repeat", 1, ranks=2
    )
    assert record["total_peak_memory_bytes"] < 1.25 * 8 * (
        29_376_270 + len(record["result"]["groups"]) * 12_175_515
    )
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)


@pytest.mark.resources
@pytest.mark.parametrize("ranks", [1, 2])
def test_the_memory_of_time_steps_is_foretold(ranks):
    scheme = ("--lmin", "3,3,3", "--lmax", "11,11,11")
    stepping = ("--task", "advection", "--steps", 1, "--end-time", 1e-6)
    record = record_of("combi", *scheme, *stepping, "--repeat", 1, ranks=ranks)
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.08)
