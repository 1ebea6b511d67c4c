"""The paper's models against values that were computed independently."""

import json
from pathlib import Path

import pytest

from roofbeam_command.project import PAPERS_MACHINES, project
from support.nuclei import HAS_NUCLEAR_DATA, NUCLEAR_DATA
from support.running import assert_refused, load, roofbeam
from support.studies import AWKWARD, ROOT, Page, assert_fits_schema

REFERENCE = json.loads((NUCLEAR_DATA / "reference/models.json").read_text()) if HAS_NUCLEAR_DATA else {}
needs_reference = pytest.mark.skipif(not REFERENCE, reason="needs the reference values")
KERNELS = {
    "fft_c2c_eq9_10_11": "fft",
    "fft_c2c_eq9_10_12": "fft_on_torus",
    "poisson_r2c": "poisson_by_fft",
    "p2p_eq13_18_21": "p2p",
    "m2l_kifmm_eq14_20_22": "m2l_kifmm",
    "m2l_cartesian_eq15_20_22": "m2l_cartesian",
    "vcycle_eq23_to_26": "v_cycle",
}
FIELDS = {
    "flops": "flops",
    "mem_B": "memory_bytes",
    "eq17_misses": "misses",
    "eq19_misses": "misses",
    "footprint_B": "data_bytes",
    "t_comp_s": "compute_seconds",
    "t_mem_s": "memory_seconds",
    "ai_flop_per_B": "intensity",
    "eq5_s": "seconds_in_turn",
    "eq6_eq7_s": "seconds_overlapped",
    "eq27_flops": "flops_per_second",
    "eq28_dvf": "data_vulnerability",
    "eq29_dvf": "data_vulnerability",
    "messages": "messages",
    "net_B": "message_bytes",
    "eq8_t_net_s": "network_seconds",
    "eq30_eq34_cvf_s": "communication_vulnerability",
    "eq33_cvf_s": "communication_vulnerability",
}


def close(value):
    return None if value is None else pytest.approx(value, rel=1e-9, abs=0)


def projected(machine, **options):
    return project([machine], options, Path("out"))


def test_a_small_problem_on_the_cpu_of_2015():
    projection = projected("cpu-2015", size=256, nodes=64, order=6)
    printed, working = (projection["systems"][0]["problem"][reading] for reading in ("printed", "working"))
    assert (printed["fft"]["flops"], printed["fft"]["memory_bytes"]) == (31_457_280, close(4736316.92659))
    assert working["m2l_kifmm"]["network_seconds"] == close(0.0009089472)
    assert working["fmm_kifmm"]["data_vulnerability"] == close(1.77799617894e-05)
    assert working["v_cycle"]["memory_bytes"] == close(29_360_310)
    assert printed["m2l_cartesian"]["memory_bytes"] is None
    assert (projection["cycles"], projection["cycles_by_printed_bound"]) == (8, 246_538)


@needs_reference
@pytest.mark.parametrize(
    "point", REFERENCE.get("points", []), ids=lambda point: f"{point['label']} {point['machine']}"
)
def test_every_kernel_in_both_readings(point):
    machine = f"{point['machine'][:3]}-{point['machine'][3:]}"
    [system] = projected(
        machine, points=point["N"], nodes=point["P"], leaf_size=point["q"], order=point["k"]
    )["systems"]
    problem = system["small_problem" if point["label"] == "resilience" else "problem"]
    assert problem["points"] == point["N"]
    assert (system["balance"], system["route_failure"]) == (
        close(point["balance_flop_per_B"]),
        close(point["eq31_rf"]),
    )
    assert problem["sparse_product_misses"] == close(point["eq16_misses_7_per_row"])
    assert problem["printed"]["fft"]["pcie_seconds"] == close(point["eq35_eq36_pcie_s"])
    for reading in ("printed", "working"):
        for name, values in point[reading].items():
            ours = problem[reading][KERNELS.get(name, name)]
            expected = {FIELDS[field]: close(value) for field, value in values.items() if field in FIELDS}
            assert {field: ours[field] for field in expected} == expected, (reading, name)


@needs_reference
def test_the_tables_and_the_energy():
    projection = project([], {}, Path("out"))
    assert projection["halo_boxes"] == REFERENCE["table1"]
    for name, system in zip(PAPERS_MACHINES, projection["systems"], strict=True):
        orders = [system["expansions"][place]["first_order_beyond_cache"] for place in (0, 1, 4)]
        assert orders == list(REFERENCE["table3_first_k_with_negative_z_bar"][name.replace("-", "")].values())
    balances = {memory["name"].lower(): memory["balance"] for memory in projection["systems"][1]["memories"]}
    assert balances == pytest.approx(REFERENCE["table4_cpu2025_balance_per_unit"])
    for ours, theirs in zip(projection["energy"], REFERENCE["energy"].values(), strict=True):
        assert (ours["time_balance"], ours["energy_balance"]) == (
            close(theirs["time_balance"]),
            close(theirs["energy_balance"]),
        )
        assert ours["most_flops_per_joule"] == close(theirs["peak_flop_per_J"])
        for value in theirs["values"]:
            assert value["flops"] / dict(ours["flops_per_joule"])[value["ai_flop_per_B"]] == close(
                value["eq37_38_39_J"]
            )


@pytest.mark.parametrize("processor", ["cpu", "gpu"])
def test_the_trends_lead_from_the_papers_2015_to_its_2025(processor):
    grown = projected(f"{processor}-2015", year=2025)["systems"][1]
    [printed] = projected(f"{processor}-2025")["systems"]
    for name in (
        "nodes",
        "cores",
        "flops_per_second",
        "memory_bytes_per_second",
        "cache_bytes",
        "line_bytes",
        "link_bytes_per_second",
    ):
        assert grown[name] == pytest.approx(printed[name], rel=0.025), name
    assert_fits_schema(load(ROOT / f"machines/{processor}-2025.json"), "machine")


def test_a_machine_without_a_network_gets_no_made_up_one():
    machine = load(ROOT / "machines/cpu-2015.json") | {"cpu": AWKWARD}
    machine["messages"]["between_nodes"] = None
    Path("mine.json").write_text(json.dumps(machine))
    done = roofbeam("project", "mine.json", "--year", 2030)
    assert done.returncode == 0, done.stderr
    assert "network is not known" in done.stdout
    assert (
        load("projection/projection.json")["systems"][1]["problem"]["working"]["fft"]["network_seconds"]
        is None
    )
    page = Page(Path("projection/projection.html"))
    assert (page.tags.count("svg"), page.tags.count("script")) == (7, 0)
    assert AWKWARD in page.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--order 1", "--order is 1"),
        ("--size 64", "less than a leaf"),
        ("--nodes nan", "--nodes"),
        ("nowhere.json", "nowhere.json"),
    ],
)
def test_a_bad_request_is_refused(options, words):
    assert_refused(roofbeam("project", *options.split()), words)
