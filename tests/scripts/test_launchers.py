"""What each launcher and Slurm are asked for, as a dry run shows it."""

import os
import random
import re
from pathlib import Path

import pytest

from roofbeam_command.launchers import slurm
from roofbeam_command.launchers.batch import Job
from roofbeam_command.launchers.choose import parse_launcher
from roofbeam_command.launchers.mpirun import is_open_mpi
from support.sites import Site, stand_in

IS_BUILT_WITH_OPEN_MPI = is_open_mpi(os.environ["ROOFBEAM_MPIRUN"])
OPEN_MPI = "echo 'mpiexec (OpenRTE) 4.1.4'"
HYDRA = "echo 'HYDRA build details:'"
INTEL = "echo 'Intel(R) MPI Library for Linux* OS, Version 2021.10 Build 20230619'"
PALS = "echo 'mpiexec version 1.2.12 revision d3dd612f9372 built Apr 12 2023'"


@pytest.fixture(autouse=True)
def site(monkeypatch):
    monkeypatch.setenv("ROOFBEAM_MPIRUN", stand_in("mpirun", OPEN_MPI))
    return Site(monkeypatch)


def script_for(ranks, threads=1, **settings):
    launcher = parse_launcher({"kind": "slurm"} | settings, Path())
    return launcher.script(Job("run-1", "", ranks, threads, ["app"], *map(Path, "abcde")))


@pytest.mark.parametrize(
    ("name", "version", "options", "pins_threads"),
    [
        ("mpiexec", HYDRA, "-np 14 -ppn 7 -bind-to core:4", True),
        ("mpiexec", INTEL, "-np 14 -ppn 7", True),
        ("mpiexec", PALS + " >&2; exit 1", "-n 14 --ppn 7 --depth 4 --cpu-bind depth", True),
        ("aprun", "exit 1", "-n 14 -N 7 -d 4 -j 1 -cc depth", True),
        ("srun", "", "--ntasks=14 --cpus-per-task=4 --cpu-bind=cores --nodes=2 --threads-per-core=1", True),
        ("mpiexec", "echo 'unknown option' >&2; exit 2", "-n 14", False),
    ],
)
def test_each_launcher_is_driven_as_what_it_is(name, version, options, pins_threads):
    settings = {"command": stand_in(name, version), "nodes": 3, "cores_per_node": 48}
    launcher = parse_launcher(settings, Path())
    assert " ".join(launcher.command_line(14, 4, ["app"])) == f"{settings['command']} {options} app"
    variables = launcher.variables(14, 4)
    assert (variables.get("OMP_PROC_BIND") == "close") == pins_threads
    assert (variables.get("I_MPI_PIN_DOMAIN") == "omp") == (version == INTEL)

    unplaced = parse_launcher(settings | {"placement": False, "arguments": "--own"}, Path())
    count = " ".join(options.split()[:2])
    assert " ".join(unplaced.command_line(14, 4, ["app"])) == f"{settings['command']} {count} --own app"
    assert unplaced.variables(14, 4) == {"OMP_NUM_THREADS": "4"}
    assert unplaced.identity() != parse_launcher(settings | {"arguments": "--own"}, Path()).identity()


def test_a_job_uses_srun_where_the_build_found_that(monkeypatch):
    monkeypatch.setenv("ROOFBEAM_MPIRUN", str(Path("tools/srun").absolute()))
    options = "--ntasks=5 --cpus-per-task=2 --cpu-bind=cores" + " --mpi=pmix" * IS_BUILT_WITH_OPEN_MPI
    assert f"tools/srun {options} \\\n" in script_for(5, 2)


def test_a_job_that_uses_srun_needs_no_other_launcher(monkeypatch):
    monkeypatch.setenv("ROOFBEAM_MPIRUN", "no-such-launcher")
    assert ("--mpi=pmix" in script_for(2, launcher="srun")) == IS_BUILT_WITH_OPEN_MPI


def test_open_mpi_finds_its_slots_on_every_node_that_slurm_deals():
    assert "ppr:32:node" in script_for(64, nodes=12, cores_per_node=48)
    generator = random.Random(1)
    for _ in range(100):
        cores, threads = generator.choice([6, 28, 48, 128]), generator.randint(1, 5)
        ranks = generator.randint(1, 12 * (cores // threads))
        script = script_for(ranks, threads, nodes=12, cores_per_node=cores)
        nodes, tasks, mapped = (
            int(re.search(rf"{before}(\d+)", script)[1]) for before in ("--nodes=", "--ntasks=", "ppr:")
        )
        slots = [len(range(node, tasks, nodes)) for node in range(nodes)]
        placed = [min(mapped, ranks - first) for first in range(0, ranks, mapped)]
        assert all(count <= room <= cores // threads for count, room in zip(placed, slots, strict=True))
        assert (nodes - 1) * (cores // threads) < ranks
        assert (mapped - 1) * nodes < ranks


@pytest.mark.parametrize(
    ("plugins", "binds"),
    [("task/cgroup", False), ("(null)", False), ("affinity,cgroup", True), ("task/affinity", True)],
)
def test_threads_are_pinned_only_where_srun_binds_ranks(site, plugins, binds):
    site.set(task_plugin=plugins)
    assert ("OMP_PROC_BIND" in script_for(4, 2, launcher="srun")) == binds


def test_the_users_choice_of_pmi_stands(monkeypatch):
    assert re.findall(r"--mpi=\w+", script_for(2, launcher="srun")) == ["--mpi=pmix"]
    monkeypatch.setenv("SLURM_MPI_TYPE", "pmi2")
    assert re.findall(r"--mpi=\w+", script_for(2, launcher="srun")) == ["--mpi=pmi2"]
    assert re.findall(r"--mpi=\w+", script_for(2, launcher="srun", arguments="--mpi=cray")) == ["--mpi=cray"]


@pytest.mark.parametrize(
    ("fields", "settings", "variables", "cores"),
    [
        ("", {}, {}, 48),
        ("CoreSpecCount=4 CPUSpecList=44-47,92-95", {}, {}, 44),
        ("CPUSpecList=0-3,94-95", {}, {}, 45),
        ("", {"directives": "-M far"}, {}, 20),
        ("", {}, {"SBATCH_CLUSTERS": "far"}, 20),
        ("", {"directives": "-pthin"}, {}, 6),
        ("", {}, {"SBATCH_PARTITION": "thin"}, 6),
        ("", {"partition": "all"}, {"SBATCH_PARTITION": "thin"}, 48),
    ],
)
def test_the_probe_asks_for_the_cores_that_a_job_can_have(
    site, monkeypatch, fields, settings, variables, cores
):
    site.set(node_fields=fields)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert parse_launcher({"kind": "slurm"} | settings, Path()).for_probe()[1] == 2 * cores


def test_a_site_may_keep_scontrol_from_its_users():
    stand_in("scontrol", "echo 'Access denied' >&2; exit 1")
    assert "--ntasks-per-node=48" in script_for(96, launcher="srun")


def test_sbatch_gets_the_users_settings_but_not_those_of_another_job(monkeypatch):
    kept = {"SLURM_MPI_TYPE", "SLURM_CONF", "PMIX_MCA_gds", "SBATCH_QOS"}
    dropped = {"SLURM_NTASKS", "PMIX_RANK", "SBATCH_JOB_NAME", "SBATCH_TIMELIMIT", "SBATCH_ACCOUNT"}
    for name in kept | dropped:
        monkeypatch.setenv(name, "1")
    assert slurm.environment("#SBATCH --exclusive -A p1 --time 5 # --qos=x").keys() & (kept | dropped) == kept
