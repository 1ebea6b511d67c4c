"""How many cycles the aggregates take on the benchmark's hard fields, on few ranks and on many."""

import os
import subprocess
from pathlib import Path

import pytest

from roofbeam_command.launchers.simgrid import Simulator, find_programs
from support.installation import BUILD, printed_by

MOST_CYCLES = {"lognormal": 20, "bubbles": 20, "island": 20, "spe10": 26, "random1e3": 40, "random1e6": 40}
SIMULATED = find_programs().parent / "tests/benchmark_fields"


def cycles_on(ranks, name, size):
    return int(printed_by(ranks, BUILD / "tests/benchmark_fields", name, size).split()[0])


@pytest.mark.parametrize("name", MOST_CYCLES)
@pytest.mark.parametrize(("ranks", "size"), [(3, 40), pytest.param(None, 128, marks=pytest.mark.slow)])
def test_hard_fields_take_few_cycles(name, ranks, size):
    assert cycles_on(ranks, name, size) <= MOST_CYCLES[name]


@pytest.mark.slow
@pytest.mark.resources
@pytest.mark.skipif(not SIMULATED.exists(), reason="needs the simgrid preset")
@pytest.mark.parametrize("name", MOST_CYCLES)
def test_512_simulated_ranks_take_at_most_a_fifth_more_cycles(name):
    simulator = Simulator(network="flat", computation="modelled").for_folder(Path.cwd())
    with simulator.standard_input().open() as hosts:
        printed = subprocess.check_output(
            simulator.command_line(512, 1, [str(SIMULATED), name, "128"]),
            env=os.environ | simulator.variables(512, 1),
            stdin=hosts,
            timeout=3000,
        )
    assert int(printed.split()[0]) <= 1.2 * cycles_on(None, name, 128)
