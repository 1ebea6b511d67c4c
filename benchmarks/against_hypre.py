"""A whole solve of roofbeam-mg, with its set-up and its check, beside hypre's best of PFMG and BoomerAMG."""

import argparse
import statistics
import tempfile

from roofbeam_command.files import Json
from roofbeam_command.units import with_prefix
from side_by_side import output_of, record_of, report_growth

# The fastest among the smoothers, sweeps, coarse operators, thresholds and interpolations that were tried.
SETTINGS = {
    "PCG+PFMG": ["--pcg"],
    "PCG+PFMG, smoothing all levels": ["--pcg", "--skip=0"],
    "PCG+BoomerAMG, aggressive": ["--amg", "--aggressive=1"],
    "PCG+BoomerAMG, aggressive, threshold 0.5": ["--amg", "--aggressive=1", "--threshold=0.5"],
    "PCG+BoomerAMG, three points": ["--amg", "--points=3", "--threshold=0.5"],
}
ALLOWED_DIFFERENCE = 1e-6
ONCE = ["--repeat=1", "--warmup=0"]


def solving_seconds(record: Json) -> float:
    """All but the start of the process and the files, which are not timed in the peer either."""
    whole = record["whole"]
    return float(
        sum(whole["parts"][part] for part in ("set_up", "solving", "checking")) - whole["start_seconds"]
    )


def strongest_setting(names: list[str], problem: list[str], ranks: int) -> str:
    seconds = {}
    for name in names:
        found = output_of("hypre-peer", ranks, 1, [*problem, *SETTINGS[name]])
        print(
            f"{name}: {with_prefix(found['seconds'], 's')}, {found['iterations']} iterations, "
            f"a difference of {found['error']:.1e}",
            flush=True,
        )
        if found["error"] <= ALLOWED_DIFFERENCE:
            seconds[name] = found["seconds"]
    if not seconds:
        raise SystemExit("None of hypre's answers agrees with roofbeam's.")
    return min(seconds, key=lambda name: seconds[name])


def compare(problem: list[str], settings: list[str], layouts: list[tuple[int, int]], rounds: int) -> None:
    """Debian's hypre has no threads, so it takes its cores as ranks, like the first layout."""
    ranks = layouts[0][0]
    with tempfile.TemporaryDirectory() as folder:
        record_of("mg", ranks, 1, [*problem, f"--output={folder}/u.npy"])
        checked = [*problem, f"--solution={folder}/u.npy"]
        best = strongest_setting(settings, checked, ranks)
        theirs = []
        ours: dict[tuple[int, int], list[Json]] = {layout: [] for layout in layouts}
        for _ in range(rounds):
            theirs.append(output_of("hypre-peer", ranks, 1, [*checked, *SETTINGS[best]])["seconds"])
            for layout, records in ours.items():
                records.append(record_of("mg", *layout, [*problem, *ONCE]))
    print(f"The best is {best}: {with_prefix(statistics.median(theirs), 's')}")
    for layout, records in ours.items():
        times = [solving_seconds(record) for record in records]
        ratios = [their / our for their, our in zip(theirs, times, strict=True)]
        memory = records[-1]["total_peak_memory_bytes"] / records[-1]["layout"]["unknowns"]
        print(
            f"roofbeam-mg on {layout[0]} x {layout[1]}: {with_prefix(statistics.median(times), 's')}, "
            f"{statistics.median(ratios):.2f} times as fast as that "
            f"(from {min(ratios):.2f} to {max(ratios):.2f}), "
            f"in {records[-1]['result']['cycles']} cycles and {memory:.1f} bytes for each unknown",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help="of the built-in problem")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--only", choices=["PFMG", "BoomerAMG"], default="", help="try only its settings")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--growth", action="store_true", help="instead, compare it with twice the side")
    parser.add_argument(
        "problem", nargs="*", help="after --, any of roofbeam-mg's --coefficient, --rhs, --bc and --length"
    )
    arguments = parser.parse_args()
    layouts = list(dict.fromkeys([(arguments.cores, 1), (1, arguments.cores)]))
    size = [f"--size={arguments.size}"]
    if arguments.growth:
        report_growth("mg", size, [f"--size={2 * arguments.size}"], layouts, arguments.rounds)
    else:
        settings = [name for name in SETTINGS if arguments.only in name]
        compare(arguments.problem or size, settings, layouts, arguments.rounds)


if __name__ == "__main__":
    main()
