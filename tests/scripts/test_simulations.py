"""Studies on SimGrid. scripts/test --all builds its preset."""

from pathlib import Path

import pytest

from roofbeam_command.launchers.simgrid import NETWORKS, Simulator, find_programs
from support.running import assert_refused, load, record_of, roofbeam
from support.studies import AWKWARD, ROOT, Page, assert_fits_schema, benchmark, records_in

HAS_PROGRAMS = (find_programs() / "roofbeam-probe").exists()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.resources,
    pytest.mark.skipif(not HAS_PROGRAMS, reason="needs the simgrid preset"),
]
FFT = '[[series]]\napp = "fft"\nranks = [8, 64]\noptions = { size = [64, 128] }\n'


def simulate(series, launcher="", folder="out"):
    Path("study.toml").write_text(f'[launcher]\nkind = "simgrid"\n{launcher}\n{series}')
    done = roofbeam("sweep", "study.toml", "-o", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return sorted(
        records_in(Path(folder)), key=lambda record: (record["ranks"], record["layout"]["unknowns"])
    )


def seconds_of(record):
    return record["job"]["seconds"]["median"]


def test_the_probe_finds_the_network_and_all_says_simulated():
    records = simulate(FFT, 'network = "flat"\nbandwidth = 2e9\nlatency = 5e-6\ncores_per_node = 4', AWKWARD)
    machine = load(Path(AWKWARD) / "machine.json")
    assert_fits_schema(machine, "machine")
    # Two links lie between two nodes, and a node's four ranks share one.
    assert machine["messages"]["between_nodes"]["latency"] == pytest.approx(10e-6, rel=0.1)
    assert machine["messages"]["between_nodes"]["bandwidth"][-1]["bytes_per_second"] == pytest.approx(
        2e9 / 4, rel=0.01
    )
    assert {each["kind"] for each in (machine, *records)} == {"simulated"}
    assert records[-1]["environment"]["nodes"] == 16
    assert roofbeam("report", AWKWARD).returncode == 0
    text = Page(Path(AWKWARD) / "report.html").text
    assert "simulated time" in text
    assert "measured" not in text.lower()
    Path("study.toml").write_text('launcher.kind = "simgrid"\n' + FFT)
    assert_refused(roofbeam("sweep", "study.toml", "-o", AWKWARD), "another machine")


def test_networks_differ_as_they_should():
    exchange = (
        '[[series]]\napp = "fft"\nranks = 64\noptions = { size = 256, grid = "64,1", transpose = "alltoall" }'
    )
    times = {
        name: simulate(exchange, f'network = "{name}"', name)[0]
        for name in ("flat", "fat-tree", "tapered", "torus")
    }
    flat = times["flat"]
    assert seconds_of(flat) == pytest.approx(
        flat["job"]["message_bytes"] / 64 / 1e10 + 2 * 63 * 2e-6, rel=0.05
    )
    assert seconds_of(flat) < seconds_of(times["fat-tree"]) < seconds_of(times["tapered"])
    assert seconds_of(times["torus"]) != seconds_of(flat)
    Path("my net.xml").write_text(Simulator(network="flat", nodes=64).platform_text())
    assert seconds_of(simulate(exchange, 'platform = "my net.xml"')[0]) == pytest.approx(
        seconds_of(flat), rel=1e-3
    )


@pytest.mark.parametrize("network", ["three-level", "dragonfly"])
def test_the_machine_alone_gives_the_time_between_groups(network):
    """No fit corrects the routes here. The 160 ranks fill two groups and a half."""
    [record] = simulate(
        '[[series]]\napp = "fft"\nranks = 160\noptions = { size = "160,160,8", grid = "160,1" }',
        f'network = "{network}"\nbandwidth = 1e6',
    )
    options = ("--size", "160,160,8", "--grid", "160,1", "--ranks", 160)
    modelled = record_of("fft", "--dry-run", "--machine", "out/machine.json", *options)
    alone = modelled["regions"][0]["modelled"]["seconds"]
    assert alone == pytest.approx(seconds_of(record), rel=0.25)
    assert seconds_of(record) > 1.25 * record["job"]["message_bytes"] / 160 / 1e6


def test_a_simulated_run_reads_a_datasheet():
    sheet = ROOT / "machines/lumi-c.toml"
    [record] = simulate(f'[[series]]\napp = "fft"\nranks = 2\noptions = {{ size = 16, machine = "{sheet}" }}')
    assert any(region.get("modelled", {}).get("seconds") for region in record["regions"])


def test_modelled_computation_is_charged_to_the_clock():
    [record] = simulate(
        '[[series]]\napp = "ci"\noptions = { states = 0 }',
        'computation = "modelled"\ncore_flops = 1e6\ncore_bandwidth = 1e20',
    )
    assert seconds_of(record) == pytest.approx(record["job"]["flops"] / 1e6, rel=1e-3)
    assert "computation modelled" in record["environment"]["cpu"]


@pytest.mark.parametrize(
    ("app", "share", "growth"),
    [
        ("fft", 'size = "8,8,256"', 1.3),
        ("mg", "size = 32, tolerance = 1e-3", 1.3),
        ("fmm", "particles = 4000, tolerance = 1e-3", 1.15),
    ],
)
def test_the_data_on_a_rank_stay_flat_up_to_512(app, share, growth):
    records = simulate(
        f'[[series]]\napp = "{app}"\nscaling = "weak"\nranks = [64, 250, 512]\noptions = {{ {share} }}'
    )
    assert [record["verification"]["passed"] for record in records] == [True] * 3
    assert max(record["peak_memory_bytes"] for record in records) < growth * records[0]["peak_memory_bytes"]


def test_the_fmm_balances_a_plummer_set_through_several_stages():
    options = 'particles = 500000, distribution = "plummer", tolerance = 1e-3'
    for record in simulate(f'[[series]]\napp = "fmm"\nranks = [37, 64]\noptions = {{ {options} }}'):
        assert record["verification"]["passed"]
        assert record["regions"][0]["flop_imbalance"] < 0.15


@pytest.mark.parametrize("options", ['app = "combi"', 'app = "ci"\noptions = { states = 0 }'])
def test_the_others_verify_on_250_and_512(options):
    records = simulate(f"[[series]]\nranks = [250, 512]\n{options}")
    assert [(record["ranks"], record["verification"]["passed"]) for record in records] == [
        (250, True),
        (512, True),
    ]


@pytest.mark.parametrize(
    ("app", "network"),
    [
        *(("fft", network) for network in NETWORKS),
        ("mg", "tapered"),
        ("fmm", "fat-tree"),
        ("combi", "torus"),
        ("mg", "three-level"),
        ("mg", "dragonfly"),
    ],
)
def test_64_ranks_predict_512(app, network):
    """scripts/benchmark simgrid has every mini-app on every network."""
    error = float(benchmark("simgrid", f"--app={app}", f"--network={network}").split()[-1].rstrip("%"))
    assert abs(error) < (10 if network in ("flat", "fat-tree") else 25)


def test_the_study_of_the_thesis():
    done = roofbeam("sweep", ROOT / "studies/unequal-groups.toml", "-o", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    times = {
        (record["parameters"]["variant"], max(record["layout"]["team_sizes"])): seconds_of(record)
        for record in records_in(Path("out"))
    }
    assert {team for _, team in times} == {1, 2, 4, 8}
    # With teams of one, the two are the same algorithm. Beyond, variant 1's leaders hierarchize alone.
    assert times[2, 1] == pytest.approx(times[1, 1], rel=0.01)
    assert all(times[2, team // 2] < times[2, team] < times[1, team] for team in (2, 4, 8))
    assert len(times) == 12
    assert roofbeam("report", "out").returncode == 0
    assert "ranks in the largest team" in Page(Path("out/report.html")).text
