"""`roofbeam predict` and `roofbeam choose`. Times are set by a known law, so nothing depends on the clock."""

import json
import random
import shutil
from pathlib import Path

import pytest

from support.running import assert_refused, load, needs_two_cores, record_of, roofbeam
from support.studies import AWKWARD, ROOT, Page, records_in, sweep_into

pytestmark = needs_two_cores

SERIES = {
    "fft": 'size = [16, 24, 32, 40], problem = "bump", operator = "fd2"',
    "mg": 'size = [24, 32, 48], problem = "bump", bc = "periodic"',
    "fmm": "size = [16, 24, 32], tolerance = 1e-3",
    "combi": 'lmax = ["5,5,5", "6,6,6"], lmin = "3,3,3"',
    "ci": 'space = "sd", protons = 2, neutrons = [2, 4], states = 0',
}
SECONDS_PER_FLOP = 1e-8
FFT = ("fft", "--size", 128)


def retime(path, noise=1.0):
    """Each region takes a time for each flop of its busiest rank, and those with none next to nothing."""
    record, total = load(path), 0
    record.pop("disturbance", None)
    for region in record["regions"]:
        if "busiest_rank" in region.get("modelled", {}):
            region["seconds"]["median"] = (
                noise * SECONDS_PER_FLOP * region["modelled"]["busiest_rank"]["flops"]
            )
            total += region["seconds"]["median"]
    record["job"]["seconds"] |= {"median": total, "interval": [total, total]}
    path.write_text(json.dumps(record))


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicting")
    sweep_into(
        folder,
        "".join(
            f'[[series]]\napp = "{app}"\nranks = [1, 2]\noptions = {{ {options}, repeat = 1 }}\n'
            for app, options in SERIES.items()
        ),
    )
    # A machine of round numbers, so that no answer depends on the probe's noise.
    machine = load(folder / "machine.json")
    machine["cores_per_node"] = 2
    machine["peak"] = [{"cores": cores, "flops_per_second": cores * 4e8} for cores in (1, 2)]
    for level in machine["memory"]:
        level["bandwidth"] = [{"cores": 1, "bytes_per_second": 1e11}]
    machine["messages"] |= dict.fromkeys(["within_node", "shared_memory"], link(1e-7, 1e11))
    (folder / "machine.json").write_text(json.dumps(machine))
    noise = random.Random(4)
    for path in sorted(folder.glob("runs/*")):
        retime(path, noise.uniform(0.97, 1.03))
    return folder


def link(latency, bandwidth):
    return {"latency": latency, "bandwidth": [{"message_bytes": 8, "bytes_per_second": bandwidth}]}


@pytest.fixture
def study(swept):
    return shutil.copytree(swept, Path(AWKWARD))


def predict(folder, *command, options=()):
    done = roofbeam("predict", folder, *options, "--json", "prediction.json", "--", *command)
    assert done.returncode == 0, done.stderr
    assert "Modelled from" in done.stdout
    return load("prediction.json")


def with_network(study, network, latency=2e-6):
    machine = load(study / "machine.json")
    machine["messages"]["between_nodes"] = link(latency, 1e8)
    Path("other.json").write_text(json.dumps(machine | {"network": network}))
    return ["--machine", "other.json"]


@pytest.mark.parametrize(
    "command",
    [
        "fft --size 96",
        "fft --size 8,1024,1024",
        "mg --size 96 --problem bump --bc periodic",
        "combi --lmin 3,3,3 --lmax 8,8,8",
    ],
)
def test_a_known_law_is_found_again(study, command):
    prediction = predict(study, *command.split(), options=["--ranks", 2])
    made = record_of(*command.split(), "--repeat", 1, ranks=2)
    retime(Path("record.json"))
    truth = load("record.json")["job"]["seconds"]["median"]
    assert prediction["seconds"] == pytest.approx(truth, rel=0.12)
    assert prediction["interval"][0] < truth < prediction["interval"][1] < 2 * truth
    assert prediction["limit"] == "cores"
    assert sum(region["seconds"] for region in prediction["regions"]) == pytest.approx(prediction["seconds"])
    assert {region["path"] for region in prediction["regions"]} <= {each["path"] for each in made["regions"]}
    assert any("times the work" in note for note in prediction["extrapolations"])


@pytest.mark.resources
@pytest.mark.parametrize(
    ("command", "ranks", "threads"),
    [
        ("fft --size 200", 3, 1),
        ("mg --size 200 --tolerance 1e-2", 4, 1),
        ("fmm --particles 300000 --tolerance 1e-3", 5, 1),
        ("fmm --particles 100000", 1, 2),
        ("fmm --particles 60000 --tolerance 1e-9", 1, 1),
        ("combi --lmin 4,4,4 --lmax 10,10,10", 2, 1),
        ("ci --space pf --protons 3 --neutrons 4 --states 2", 2, 1),
    ],
)
def test_memory_is_as_predicted(swept, command, ranks, threads):
    prediction = predict(swept, *command.split(), options=["--ranks", ranks, "--threads", threads])
    made = record_of(*command.split(), "--repeat", 1, "--warmup", 0, ranks=ranks, threads=threads)
    assert prediction["memory_bytes_per_rank"] == pytest.approx(made["peak_memory_bytes"], rel=0.15)


@pytest.mark.resources
@pytest.mark.parametrize(
    "command",
    [
        "fft --size 16384",
        "mg --size 16384",
        "fmm --particles 100000000000",
        "combi --lmin 6,6,6,6 --lmax 12,12,12,12",
        "ci --space pf --protons 6 --neutrons 6",
    ],
)
def test_a_million_ranks_on_a_torus(study, command):
    machine = with_network(study, {"shape": "torus"})
    prediction = predict(study, *command.split(), options=["--ranks", 1_000_000, *machine])
    assert 0 < prediction["interval"][0] < prediction["seconds"] < prediction["interval"][1]
    assert prediction["seconds_by_resource"]["latency of hops"] > 0
    assert prediction["nodes"] == 500_000


def test_the_whole_run_leads_and_is_what_a_plan_goes_by(swept):
    run = ("combi", "--lmin", "3,3,3", "--lmax", "7,7,7")
    done = roofbeam("predict", swept, "--", *run)
    labels = [line.split("  ")[0] for line in done.stdout.split("\n\n")[1].splitlines()]
    assert list(filter(None, labels))[:2] == ["whole run", "one step"]
    assert "  set-up" in done.stdout
    done = roofbeam("plan", swept, "--nodes", 1, "--grow", "lmax", "--json", "plan.json", "--", *run)
    assert "for the whole run" in done.stdout, done.stderr
    plan = load("plan.json")
    whole = predict(swept, *run, options=["--ranks", plan["ranks"]])["whole"]
    assert (plan["seconds"], plan["interval"]) == (whole["seconds"], whole["interval"])
    assert min(plan["largest"]["value"]) > 7


def test_it_says_what_it_has_not_seen(study):
    assert (
        predict(study, "fft", "--size", 28, "--problem", "bump", "--operator", "fd2")["extrapolations"] == []
    )
    far = predict(study, *FFT, "--transforms", "fftw", "--grid", "8,8", options=["--ranks", 64])
    for words in ("never probed", "64 ranks", "transpose_zy", "fftw"):
        assert any(words in note for note in far["extrapolations"])


def test_the_network_decides_the_limit_and_the_ranks_worth_using(study):
    def on(network, latency=2e-6):
        return predict(study, *FFT, options=["--ranks", 512, *with_network(study, network, latency)])

    flat = on({"shape": "flat"})
    narrow = on({"shape": "tree", "nodes_per_switch": 16, "uplinks": 1})
    slow = on({"shape": "flat"}, latency=0.01)
    assert (narrow["limit"], slow["limit"]) == ("bisection bandwidth", "latency")
    assert narrow["seconds"] > 2 * flat["seconds"]
    assert 16 <= slow["scaling"]["stops_paying_at"] < flat["scaling"]["stops_paying_at"]
    times = {point["ranks"]: point["seconds"] for point in slow["scaling"]["points"]}
    last = slow["scaling"]["stops_paying_at"]
    assert times[last] / times[2 * last] < 2**0.5 < times[last // 2] / times[last]


def test_a_projected_machine_grows_by_its_doubling_times(study):
    now, later = (
        predict(study, *FFT, options=["--machine", "cpu-2015", "--year", year])["seconds_by_resource"]
        for year in (2015, 2025)
    )
    # A node's peak grows 32 times, and its cores from 16 to 132.
    assert now["cores"] / later["cores"] == pytest.approx(32 * 16 / 132, rel=0.01)


def test_one_wild_run_does_not_move_it(study):
    before = predict(study, *FFT)["seconds"]
    retime(next(study.glob("runs/fft-40-r1*")), 20)
    assert predict(study, *FFT)["seconds"] == pytest.approx(before, rel=0.03)  # The noise of the others.


@pytest.mark.parametrize("field", ["commit", "compiler", "mpi"])
def test_runs_of_different_builds_make_no_model(study, field):
    path = next(study.glob("runs/fft-*"))
    record = load(path)
    record["environment"][field] = "another"
    path.write_text(json.dumps(record))
    assert_refused(roofbeam("predict", study, "--", *FFT), f"different builds, whose {field} differs")
    done = roofbeam("fit", study)
    assert "no model of fft" in done.stdout
    assert [name for name, app in load(study / "fit.json")["apps"].items() if not app["fitted"]] == ["fft"]


def test_runs_of_another_machine_make_no_model(study):
    machine = load(study / "machine.json")
    (study / "machine.json").write_text(json.dumps(machine | {"cpu": "Z80"}))
    assert_refused(roofbeam("predict", study, "--", *FFT), "the machine file is of Z80")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict DIR", "after two dashes"),
        ("predict DIR fft --size 8", "after two dashes"),
        ("predict DIR -- fff", "fff"),
        ("predict DIR -- fft --size -3", "--size"),
        ("predict DIR -- fft --ranks 3", "--ranks cannot"),
        ("predict DIR --ranks 0 -- fft", "--ranks"),
        ("predict DIR --ranks 3 -- fft --grid 2,2", "needs 4 ranks"),
        ("predict DIR --year 1800 -- fft", "--year"),
        ("predict DIR --machine nothing.json -- fft", "nothing.json"),
        ("predict DIR --json DIR/machine.json -- fft", "would write over"),
        ("predict nowhere -- fft", "nowhere"),
        ("choose DIR --error 2", "--error"),
        ("choose DIR --error 1e-30", "no solver"),
    ],
)
def test_bad_requests_get_one_message(swept, command, words):
    assert_refused(roofbeam(*(word.replace("DIR", str(swept)) for word in command.split())), words)


@pytest.mark.parametrize(
    ("network", "words"),
    [
        ({"shape": "ring"}, "ring"),
        ({"shape": "tree"}, "nodes_per_switch"),
        ({"shape": "torus", "sides": [4, 0, 4]}, "sides"),
    ],
)
def test_a_wrong_network_is_named(study, network, words):
    assert_refused(roofbeam("predict", study, *with_network(study, network), "--", *FFT), words)


def test_the_solvers_errors_fall_at_their_orders():
    def error(app, size, *options):
        return record_of(app, "--size", size, "--repeat", 1, "--warmup", 0, *options, ranks=3)["result"][
            "error"
        ]

    bump = ("--problem", "bump", "--length", 2)
    stencil = error("fft", 48, *bump, "--operator", "fd2")
    assert stencil / error("fft", 96, *bump, "--operator", "fd2") == pytest.approx(4, rel=0.15)
    assert error("mg", 48, *bump, "--bc", "periodic") == pytest.approx(stencil, rel=1e-6)
    assert error("fmm", 32, "--length", 2) / error("fmm", 64, "--length", 2) > 10
    for boundary in ("periodic", "dirichlet", "neumann"):
        assert error("fft", 96, *bump, "--bc", boundary) < 1e-12


def test_a_compact_solution_does_not_raise_the_fmms_order():
    result = record_of("fmm", "--size", 64, "--tolerance", 1e-3, "--repeat", 1, "--warmup", 0)["result"]
    assert result["raises"] == 0
    assert result["error"] < 3e-3


def test_the_choice_sizes_each_solver_for_the_error(study):
    done = roofbeam("choose", study, "--error", 3e-3, "--ranks", 2, "--json", "choice.json")
    assert done.returncode == 0, done.stderr
    solvers = load("choice.json")["solvers"]
    assert solvers[0]["app"] == "fft"
    assert sorted(solver["app"] for solver in solvers) == ["fft", "fmm", "mg"]
    best = solvers[0]
    for size, suffices in ((best["size"], True), (best["size"] // 2, False)):
        made = record_of("fft", "--size", size, "--problem", "bump", "--operator", "fd2", "--repeat", 1)
        assert (made["result"]["error"] < 1.3 * 3e-3) == suffices
    assert "The fastest is fft --operator fd2" in done.stdout


def test_the_report_sets_the_three_models_side_by_side(study):
    assert roofbeam("report", study).returncode == 0
    text = Page(study / "report.html").text
    assert all(words in text for words in ("Which solver?", "as printed", "smaller runs alone"))
    # Equation 9 for two transforms of 32³, on one core of 0.4 Gflop/s.
    fit = load(study / "fit.json")["apps"]
    [run] = (run for run in fit["fft"]["runs"] if (run["unknowns"], run["ranks"]) == (32**3, 1))
    assert run["printed"] == pytest.approx(2 * 15 * 32**3 * 5 / 4e8)
    assert all("printed" in fit[app]["errors"] for app in ("fft", "mg", "fmm"))


@pytest.mark.slow
@pytest.mark.resources
def test_the_shipped_study_of_solvers():
    assert roofbeam("sweep", ROOT / "studies/which-solver.toml", "-o", "out").returncode == 0
    assert all(record["result"]["error"] < 1 for record in records_in(Path("out")) if record["app"] == "mg")
    done = roofbeam("choose", "out", "--error", 1e-6, "--ranks", 64)
    assert "The fastest is fft --operator spectral" in done.stdout, done.stderr
