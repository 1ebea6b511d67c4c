"""Dry runs of the paper's problems; counts against BIGSTICK's and Open MPI's; memory."""

import pytest

from support.nuclei import nucleons
from support.running import monitored_sends, needs_open_mpi, record_of

IRON = ["--space", "pf", *nucleons(6, 6), "--states", 0]
BORON = ["--space", "0-7", *nucleons(5, 5), "--max-excitation", 6, "--states", 0]


@pytest.mark.parametrize(
    ("problem", "like", "mixed"),
    [
        (["--space", "pf", *nucleons(4, 4)], 226_149_068, 1_057_772_344),
        (["--space", "0-5", *nucleons(5, 5), "--max-excitation", 4], 59_185_208, 242_097_048),
    ],
)
def test_the_operations_are_those_that_bigstick_reports(problem, like, mixed):
    operations = record_of("ci", *problem, "--dry-run", "--ranks", 50)["layout"]["operations"]
    # BIGSTICK goes both ways along every jump, and so counts each pair's diagonal one twice.
    diagonal = operations["spe"] * problem[3] * (problem[3] - 1) // 2
    assert (operations["pp"] + diagonal, operations["nn"] + diagonal, operations["pn"]) == (like, like, mixed)


def test_a_dry_run_of_iron_on_a_million_ranks():
    record = record_of("ci", *IRON, "--dry-run", "--ranks", 1_000_000)
    assert record["layout"]["dimension"] == 109_954_620
    assert record["layout"]["determinants"] == [38_760] * 2
    assert record["peak_memory_bytes"] < 100e6


def test_boron_is_planned_evenly_for_256_threads():
    layout = record_of("ci", *BORON, "--algorithm", "balanced", "--dry-run", "--threads", 256)["layout"]
    assert (layout["dimension"], layout["determinants_used"]) == (12_060_706, [176_884] * 2)
    assert 0.9 < layout["planned_thread_work"]["least"] <= 1 <= layout["planned_thread_work"]["most"] < 1.1


@needs_open_mpi
@pytest.mark.parametrize("exchange", ["messages", "shared"])
def test_messages_are_those_that_open_mpi_sees(exchange):
    options = ["--states", 0, "--fragments", 2, "--exchange", exchange]
    record, messages, size = monitored_sends("ci", *options, ranks=7, kind="E")
    assert (record["job"]["messages"], record["job"]["message_bytes"]) == (messages, size)
    assert (messages > 0) == (exchange == "messages")


def test_a_lone_rank_on_a_last_node_is_left_idle():
    def layout(ranks):
        return record_of("ci", *IRON, "--dry-run", "--ranks", ranks, "--ranks-per-node", 128)["layout"]

    full, awkward = layout(128), layout(129)
    assert (full["idle_ranks"], awkward["idle_ranks"]) == (0, 1)
    assert awkward["modelled_memory_bytes"] <= full["modelled_memory_bytes"]


def test_balanced_measures_its_weights_and_times_each_thread():
    result = record_of("ci", "--algorithm", "balanced", "--states", 0, threads=3)["result"]
    assert min(result["seconds_per_operation"].values()) > 0
    assert len(result["thread_seconds"]) == 3
    assert all(min(thread.values()) > 0 for thread in result["thread_seconds"])


@pytest.mark.slow
@pytest.mark.resources
@pytest.mark.parametrize(("problem", "most"), [(IRON, 4e9), (BORON, 8e9)])
def test_a_product_of_the_papers_problems_fits(problem, most):
    record = record_of("ci", *problem, "--repeat", 1, "--warmup", 0, threads=2)
    assert record["peak_memory_bytes"] < most
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)


def test_a_proton_and_a_neutron_may_have_more_pairs_in_a_matrix_than_one_species():
    options = ["--space", "0-13", "--protons", 1, "--neutrons", 1, "--force", "pairing", "--lawson", 0]
    assert record_of("ci", *options, "--states", 0, "--dry-run")["layout"]["dimension"] == 37968
