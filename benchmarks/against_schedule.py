"""The bound that each region's real schedule sets on the speed-up of many threads.

A stand-in for OpenMP's runtime plays the threads on one core, each on its own clock. The bound is the time of
all threads together over the time that would pass if each had a core. It knows nothing of shared bandwidth.
"""

import argparse
import json
import os
import resource
import tempfile
from dataclasses import dataclass
from pathlib import Path

from roofbeam_command.files import read_json
from roofbeam_command.programs import checked_output, program
from roofbeam_command.units import with_prefix

CASES = {
    "fft": "fft --size=512",
    "mg": "library mg 512 bc=dirichlet",  # A call copies f in and u out, which the program's job does not.
    "fmm": "fmm --particles=10000000",
    "combi-5d": "combi --lmin=3,1,5,5,5 --lmax=3,1,7,7,7",
    "combi-3d": "combi --lmin=4,4,4 --lmax=10,10,10",
    "ci": "ci --space=pf --protons=4 --neutrons=4 --states=0",
}
USUAL_REPEATS = 3
REPEATS_OF_A_SHORT_JOB = 15  # One interruption can be as long as its whole span.


@dataclass(frozen=True)
class Cost:
    work: float = 0
    span: float = 0
    wakes: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.work + other.work, self.span + other.span, self.wakes + other.wakes)

    @property
    def bound(self) -> float:
        return self.work / self.span


def built(name: str) -> str:
    return str(Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks" / name)


def command_of(words: list[str], repeats: int) -> list[str]:
    if words[0] == "library":
        return [built("cpp-caller"), words[1], words[2], " ".join(words[3:]), str(repeats + 1)]
    return [program(words[0]), *words[1:], f"--repeat={repeats}", "--warmup=1", "--counters=none"]


def threaded(threads: int) -> dict[str, str]:
    return os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}


def rehearse(words: list[str], threads: int, repeats: int) -> dict[str, Cost]:
    """Each region's cost apart from those inside it. Noise only adds, so the job's are their best repeats."""
    with tempfile.TemporaryDirectory() as folder:
        ledger = Path(folder) / "ledger.json"
        played = {"LD_PRELOAD": built("librehearsal.so"), "ROOFBEAM_LEDGER": str(ledger)}
        # Open MPI would start a daemon, which must not be played.
        played["OMPI_MCA_ess_singleton_isolated"] = "1"
        checked_output(command_of(words, repeats), None, threaded(threads) | played)
        calls = json.loads(ledger.read_text())
    repeated = [call for call in calls if "job" in call][-repeats:]
    costs = {
        path: min((Cost(**call[path]) for call in repeated if path in call), key=lambda cost: cost.span)
        for path in repeated[-1]
    }
    for call in calls:
        for path, cost in call.items() if "job" not in call else ():
            costs[path] = costs.get(path, Cost()) + Cost(**cost)
    return costs


def with_inner(costs: dict[str, Cost], path: str) -> Cost:
    return sum((cost for inner, cost in costs.items() if f"{inner}/".startswith(f"{path}/")), Cost())


def modelled_bounds(words: list[str], threads: int) -> dict[str, float]:
    if words[0] == "library":
        words = [words[1], f"--size={words[2]}", *(f"--{option}" for option in words[3:])]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "record.json"
        checked_output([program(words[0]), *words[1:], "--dry-run", f"--threads={threads}", f"--json={path}"])
        regions = [region for region in read_json(path)["regions"] if "calls" in region]
    return {region["path"]: threads * region["modelled"].get("thread_use", 1) for region in regions}


def cpu_seconds_of_job(words: list[str], threads: int, repeats: int) -> float:
    """On real threads, which sleep while they wait: what further repeats add to a run of one."""

    def of_run(count: int) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        checked_output(command_of(words, count), None, threaded(threads))
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    return (of_run(1 + repeats) - of_run(1)) / repeats


def print_regions(costs: dict[str, Cost], modelled: dict[str, float], least_share: float) -> None:
    print(f"{'region':44} {'CPU time':>10} {'span':>10} {'bound':>7} {'modelled':>9} {'wakes':>8}")
    for path in sorted(costs):
        cost = with_inner(costs, path)
        if cost.span <= least_share * with_inner(costs, "job").span:
            continue
        model = f"{modelled[path]:.1f}" if path in modelled else ""
        print(
            f"{path or '(outside all regions)':44} {with_prefix(cost.work, 's'):>10} "
            f"{with_prefix(cost.span, 's'):>10} {cost.bound:7.1f} {model:>9} {cost.wakes:8}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[128])
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, help=f"{USUAL_REPEATS}, or more for a short job")
    parser.add_argument("--least-share", type=float, default=0.005, help="of the job's span, to be listed")
    parser.add_argument("--cpu-time", action="store_true", help="also over one thread's, and on real threads")
    parser.add_argument("own", nargs="*", metavar="-- APP OPTION", help="another problem")
    arguments = parser.parse_args()
    for words in [arguments.own] if arguments.own else [CASES[name].split() for name in arguments.only]:
        for threads in arguments.threads:
            rehearsals = arguments.repeats or USUAL_REPEATS
            costs = rehearse(words, threads, rehearsals)
            if arguments.repeats is None and with_inner(costs, "job").work < 0.25:
                rehearsals = REPEATS_OF_A_SHORT_JOB
                costs = rehearse(words, threads, rehearsals)
            job = with_inner(costs, "job")
            print(f"\n{' '.join(words)}, on {threads} emulated threads: a bound of {job.bound:.1f}")
            print_regions(costs, modelled_bounds(words, threads), arguments.least_share)
            if arguments.cpu_time:
                repeats = max(rehearsals, round(3 / job.work))
                many, one = (cpu_seconds_of_job(words, count, repeats) for count in (threads, 1))
                alone = with_inner(rehearse(words, 1, rehearsals), "job")
                print(
                    f"The job's CPU time over that on one thread: {job.work / alone.work:.2f} as emulated, "
                    f"and {many / one:.2f} on real threads, which take {with_prefix(many, 's')}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
