"""The cross-compiled kernels and programs under QEMU, which shows their answers and not their speed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.running import load

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("ROOFBEAM_ARM_ROOT" not in os.environ, reason="run scripts/test arm"),
]

BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent
CPUS = {
    "baseline": "neoverse-n1",
    "sve256": "max,sve256=on,sve-default-vector-length=32",
    "sve512": "a64fx",
}
# Each takes the kernels of all instruction sets that the CPU has.
KERNEL_TESTS = {
    "probe_test": "ProbeKernels.*",
    "fft_solver_test": "*.MatchesThePlainSolverOnRandomProblems:*.TransformsEveryRadix*:*.StreamsRows*",
    "mg_solver_test": "*.TwoCycles*",
    "mg_aggregates_test": "MgAggregateKernels.*",
    "fmm_parts_test": "FmmKernels.*-*Ewald*:*Crowd*",
    "combi_solver_test": "*.GivesEveryGridTheCombinedInterpolant:*.CombinesRowsAndSlicesOfEveryKind",
    "ci_product_test": "Product.EqualsTheDirectRows*",
    "ci_search_test": "VectorKernels.*",
}
PROBLEMS = [
    "fft --size=24,20,18 --bc=periodic,dirichlet,neumann",
    "mg --size=33",
    "fmm --particles=3000 --tolerance=1e-3 --leaf-size=32",
    "fmm --particles=1500 --tolerance=1e-7 --leaf-size=32 --distribution=plummer",
    "combi --lmin=2,2,2 --lmax=5,5,5",
    "ci --space=sd --protons=2 --neutrons=2 --states=2",
]


def emulate(cpu, program, *arguments):
    done = subprocess.run(
        ["qemu-aarch64", "-L", os.environ["ROOFBEAM_ARM_ROOT"], "-cpu", cpu, program, *arguments],
        env=os.environ
        | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", "RC_PARAMS": "seed=1 max_success=10"},
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def instructions(library, instruction_set):
    objects = BUILD.glob(f"miniapps/**/roofbeam_{library}_{instruction_set}.dir/**/*.o")
    listing = subprocess.check_output(
        ["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", *objects], text=True
    )
    return "\n".join(re.findall(r":\t(.*)", listing))


@pytest.mark.parametrize("instruction_set", CPUS)
@pytest.mark.parametrize("program", KERNEL_TESTS)
def test_kernels_match_the_plain_versions(program, instruction_set):
    printed = emulate(
        CPUS[instruction_set], BUILD / "tests" / program, f"--gtest_filter={KERNEL_TESTS[program]}"
    )
    assert re.search(r"PASSED  \] [1-9]", printed)


@pytest.mark.parametrize(
    ("cpu", "instruction_set"),
    [
        *((cpu, name) for name, cpu in CPUS.items()),
        ("max,sve128=on,sve-default-vector-length=16", "baseline"),
    ],
)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_programs_take_the_cpus_own_vectors_and_verify(problem, cpu, instruction_set):
    app, *options = problem.split()
    emulate(cpu, BUILD / f"bin/roofbeam-{app}", *options, "--repeat=1", "--warmup=0", "--json=record.json")
    record = load("record.json")
    assert record["environment"]["instruction_set"] == instruction_set
    assert record["verification"]["passed"]


@pytest.mark.parametrize(
    ("instruction_set", "register"), [("baseline", "v"), ("sve256", "z"), ("sve512", "z")]
)
def test_the_peak_loop_only_multiplies_and_adds_and_pairs_use_the_estimate(instruction_set, register):
    assert re.search(
        rf"(fmla\t{register}.*\n((add|cmp|subs?)\t[xw].*\n)*){{24}}b\.",
        instructions("probe", instruction_set),
    )
    assert f"frsqrte\t{register}" in instructions("fmm", instruction_set)
