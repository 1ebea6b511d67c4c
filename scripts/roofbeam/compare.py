"""Sets the runs of two studies side by side, and says which differences exceed the noise."""

import itertools
import math
from dataclasses import dataclass

from roofbeam.errors import InputError
from roofbeam.files import Json
from roofbeam.folder import StudyFolder
from roofbeam.results import DERIVED, Result, grouped, value_text, verified_results
from roofbeam.status import FAILED, states_of
from roofbeam.units import aligned, percent, plural, with_prefix

# These may differ between runs that are compared.
NO_PART_OF_THE_JOB = {
    *("repeat", "warmup", "json", "output", "machine", "config", "wisdom", "counters", "instruction_set"),
    *("memory", "checkpoint", "checkpoint_seconds", "states"),
}
BUILD = ("version", "commit", "compiler", "flags", "mpi", "cpu", "instruction_set")
LEAST_PAIRS_FOR_SCATTER = 6
LEAST_REPEATS = 3
SLOWER, FASTER, SAME, UNKNOWN = "slower", "faster", "within noise", "noise unknown"


@dataclass
class Pair:
    before: Result
    after: Result
    noise: float = 0  # Like the change, as a natural logarithm of the ratio.

    def seconds(self) -> list[Json]:
        return [result.record["job"]["seconds"] for result in (self.before, self.after)]

    def change(self) -> float:
        before, after = self.seconds()
        return math.log(after["median"] / before["median"])

    def noise_of_repeats(self) -> float:
        """The change at which the two medians' intervals would just part."""
        low, high = sorted(self.seconds(), key=lambda seconds: seconds["median"])
        return math.log(low["interval"][1] / low["median"] * high["median"] / high["interval"][0])

    def verdict(self) -> str:
        if abs(self.change()) <= self.noise:
            return SAME
        if (
            self.after.kind == "measured"
            and min(len(each["samples"]) for each in self.seconds()) < LEAST_REPEATS
        ):
            return UNKNOWN
        return SLOWER if self.change() > 0 else FASTER

    def most_changed_region(self) -> str:
        before, after = (
            {
                region["path"]: region["seconds"]["median"]
                for region in result.record["regions"]
                if region["path"].count("/") == 1
            }
            for result in (self.before, self.after)
        )
        paths = sorted(before.keys() | after.keys())
        return str(
            max(
                paths, key=lambda path: self.change() * (after.get(path, 0) - before.get(path, 0)), default=""
            )
        )

    def name(self) -> str:
        return name_of(self.after)


def name_of(result: Result) -> str:
    return f"{result.record['app']} {result.problem}, {result.layout}"


def scatter(pairs: list[Pair]) -> float:
    """Two standard deviations between one launch and the next, which the repeats of one do not show. It is
    taken from the closest quarter of the changes' differences, so that real changes do not swell it."""
    if len(pairs) < LEAST_PAIRS_FOR_SCATTER or pairs[0].after.kind != "measured":
        return 0
    changes = [pair.change() for pair in pairs[:1000]]
    differences = sorted(abs(one - other) for one, other in itertools.combinations(changes, 2))
    return 2 * 2.22 * differences[len(differences) // 4]


def pair_up(before: list[Result], after: list[Result]) -> list[Pair]:
    """By all options first, and then without those that a newer build may choose differently by itself."""
    names = (
        set.intersection(*(set(result.record["parameters"]) for result in before + after))
        - NO_PART_OF_THE_JOB
    )
    pairs: list[Pair] = []
    for keys in (sorted(names), sorted(names.difference(DERIVED))):

        def key(result: Result, keys: list[str] = keys) -> tuple[str, ...]:
            values = (value_text(result.record["parameters"][name]) for name in keys)
            return result.kind, result.layout, str(result.times["unknowns"]), *values

        taken = {id(result) for pair in pairs for result in (pair.before, pair.after)}
        earlier, later = (
            grouped((result for result in side if id(result) not in taken), key) for side in (before, after)
        )
        pairs += [
            Pair(*both) for job in earlier for both in zip(earlier[job], later.get(job, []), strict=False)
        ]
    return sorted(pairs, key=lambda pair: pair.after.order())


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]
    only_before: list[str]
    only_after: list[str]
    failed_after: list[str]

    def builds(self) -> list[list[str]]:
        """What differs between the two."""
        sides = ([pair.before for pair in self.pairs], [pair.after for pair in self.pairs])
        rows = [
            [
                name,
                *(
                    "; ".join(sorted({str(result.record["environment"][name]) for result in side}))
                    for side in sides
                ),
            ]
            for name in BUILD
        ]
        return [row for row in rows if row[1] != row[2]]

    def regressions(self) -> str:
        slower = sum(pair.verdict() == SLOWER for pair in self.pairs)
        counts = {"slower": slower, "failed": len(self.failed_after)}
        return ", ".join(f"{plural(count, 'run')} {word}" for word, count in counts.items() if count)

    def listing(self) -> str:
        kind = self.pairs[0].after.kind
        rows = [["run", f"A, {kind}", f"B, {kind}", "B/A", "noise", "", "most in"]]
        for pair in self.pairs:
            times = (with_prefix(seconds["median"], "s") for seconds in pair.seconds())
            region = (
                pair.most_changed_region().removeprefix("job/") if pair.verdict() in (SLOWER, FASTER) else ""
            )
            rows.append(
                [
                    pair.name(),
                    *times,
                    f"{math.exp(pair.change()):.2f}",
                    percent(math.expm1(pair.noise)),
                    pair.verdict(),
                    region,
                ]
            )
        others = {
            "only in A": self.only_before,
            "only in B": self.only_after,
            "failed in B": self.failed_after,
        }
        mean = math.exp(sum(pair.change() for pair in self.pairs) / len(self.pairs))
        verdicts = [pair.verdict() for pair in self.pairs]
        counts = ", ".join(f"{verdicts.count(word)} {word}" for word in dict.fromkeys(verdicts))
        parts = [
            aligned([["", "A", "B"], *self.builds()]) if self.builds() else "",
            aligned(rows),
            aligned([[word, name] for word, names in others.items() for name in names]),
            f"{counts}. B takes {mean:.2f} of A's time, as a geometric mean.",
        ]
        return "\n\n".join(filter(None, parts))

    def described(self) -> Json:
        runs = [
            {
                "run": pair.name(),
                "kind": pair.after.kind,
                "files": [pair.before.times["file"], pair.after.times["file"]],
                "seconds": [seconds["median"] for seconds in pair.seconds()],
                "ratio": math.exp(pair.change()),
                "noise": math.expm1(pair.noise),
                "verdict": pair.verdict(),
            }
            for pair in self.pairs
        ]
        return {
            "runs": runs,
            "only_in_a": self.only_before,
            "only_in_b": self.only_after,
            "failed_in_b": self.failed_after,
        }


def compare(before: StudyFolder, after: StudyFolder, threshold: float) -> Comparison:
    earlier, later = verified_results(before), verified_results(after)
    pairs = []
    for app in (app for app in earlier if app in later):
        of_app = pair_up(earlier[app], later[app])
        between_launches = scatter(of_app)
        for pair in of_app:
            pair.noise = max(math.log1p(threshold), between_launches, pair.noise_of_repeats())
        pairs += of_app
    if not pairs:
        raise InputError(f"'{before.path}' and '{after.path}' have no run in common")
    taken = {id(result) for pair in pairs for result in (pair.before, pair.after)}
    only_before, only_after = (
        [name_of(result) for results in side.values() for result in results if id(result) not in taken]
        for side in (earlier, later)
    )
    failed_before = {state.command for state in states_of(before) if state.word == FAILED}
    failed = [
        state.command
        for state in states_of(after)
        if state.word == FAILED and state.command not in failed_before
    ]
    return Comparison(pairs, only_before, only_after, failed)
