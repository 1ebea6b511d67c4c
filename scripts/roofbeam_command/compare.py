"""Sets the runs of two studies side by side, and says which differences exceed the noise."""

import math
from dataclasses import dataclass

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.pairing import latest, pair_up
from roofbeam_command.records import BUILD, PARTS, exchange_of, part_name
from roofbeam_command.results import Result, verified_results
from roofbeam_command.status import DONE, FAILED, states_of
from roofbeam_command.units import aligned, percent, plural, with_prefix

SHOWN_IF_DIFFERENT = (*BUILD, "mpi", "cpu", "instruction_set", "shares_cores")
LEAST_REPEATS = 3
BEYOND_DOUBT = math.log(2)
SLOWER, FASTER, SAME, UNKNOWN = "slower", "faster", "within noise", "noise unknown"


def log_ratio(seconds: float, other: float) -> float:
    """A simulated job may take no time at all."""
    return math.log(max(seconds, 1e-12) / max(other, 1e-12))


@dataclass
class Pair:
    before: Result
    after: Result
    threshold: float

    def seconds(self) -> list[Json]:
        return [result.record["job"]["seconds"] for result in (self.before, self.after)]

    def change(self) -> float:
        before, after = self.seconds()
        return log_ratio(after["median"], before["median"])

    def noise(self) -> float:
        """A logarithm, like the change. Only this pair's repeats make it, so no change can swell it."""
        low, high = sorted(self.seconds(), key=lambda seconds: seconds["median"])
        below = log_ratio(high["median"], high["interval"][0])
        # One wild repeat of the faster run must not excuse any slowdown.
        above = min(BEYOND_DOUBT, log_ratio(low["interval"][1], low["median"]))
        return max(math.log1p(self.threshold), below + above)

    def verdict(self) -> str:
        if abs(self.change()) <= self.noise():
            return SAME
        repeats = min(len(each["samples"]) for each in self.seconds())
        if self.after.kind != "simulated" and repeats < LEAST_REPEATS and abs(self.change()) <= BEYOND_DOUBT:
            return UNKNOWN
        return SLOWER if self.change() > 0 else FASTER

    def has_other_input(self) -> bool:
        before, after = (list(result.fingerprints.values()) for result in (self.before, self.after))
        return bool(before and after) and before != after

    def most_changed_region(self) -> str:
        before, after = (
            {
                region["path"]: region["seconds"]["median"]
                for region in result.regions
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

    def wholes(self) -> list[Json] | None:
        """Each is timed once, so they get no verdict."""
        wholes = [result.record["whole"] for result in (self.before, self.after) if "whole" in result.record]
        return wholes if len(wholes) == 2 else None

    def name(self) -> str:
        before, after = (exchange_of(result.record) for result in (self.before, self.after))
        differs = before and after and before != after
        return name_of(self.after) + (f", exchange {before} in A and {after} in B" if differs else "")


def name_of(result: Result) -> str:
    return f"{result.record['app']} {result.problem}, {result.layout}"


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]
    only_before: list[str]
    only_after: list[str]
    failed_after: list[str]
    missing_after: list[str]
    superseded: list[str]

    def builds(self) -> list[list[str]]:
        """What differs between the two."""
        sides = ([pair.before for pair in self.pairs], [pair.after for pair in self.pairs])
        rows = [
            [
                name,
                *(
                    "; ".join(
                        sorted({str(result.record["environment"].get(name, "unknown")) for result in side})
                    )
                    for side in sides
                ),
            ]
            for name in SHOWN_IF_DIFFERENT
        ]
        return [row for row in rows if row[1] != row[2]]

    def regressions(self) -> str:
        slower = sum(pair.verdict() == SLOWER for pair in self.pairs)
        counts = {"slower": slower, "failed": len(self.failed_after), "missing": len(self.missing_after)}
        return ", ".join(f"{plural(count, 'run')} {word}" for word, count in counts.items() if count)

    def disturbed(self) -> dict[str, list[str]]:
        return {
            "disturbed in A": [pair.name() for pair in self.pairs if pair.before.disturbance],
            "disturbed in B": [pair.name() for pair in self.pairs if pair.after.disturbance],
        }

    def whole_runs(self) -> str:
        rows = [["whole run", "A", "B", "B/A", *(f"{part_name(part)}, B-A" for part in PARTS)]]
        for pair in self.pairs:
            if wholes := pair.wholes():
                before, after = wholes
                changes = (after["parts"][part] - before["parts"][part] for part in PARTS)
                rows.append(
                    [
                        pair.name(),
                        *(with_prefix(whole["seconds"], "s") for whole in wholes),
                        f"{math.exp(log_ratio(after['seconds'], before['seconds'])):.2f}",
                        *(
                            f"{'-' if each < 0 else '+'}{with_prefix(abs(each), 's')}" if each else ""
                            for each in changes
                        ),
                    ]
                )
        return aligned(rows) if len(rows) > 1 else ""

    def listing(self) -> str:
        kind = self.pairs[0].after.kind
        rows = [["run", "job", f"A, {kind}", f"B, {kind}", "B/A", "noise", "", "most in"]]
        for pair in self.pairs:
            times = (with_prefix(seconds["median"], "s") for seconds in pair.seconds())
            region = (
                pair.most_changed_region().removeprefix("job/") if pair.verdict() in (SLOWER, FASTER) else ""
            )
            rows.append(
                [
                    pair.name(),
                    pair.after.about["job"],
                    *times,
                    f"{math.exp(pair.change()):.2f}",
                    percent(math.expm1(pair.noise())),
                    pair.verdict(),
                    region,
                ]
            )
        others = {
            "only in A": self.only_before,
            "only in B": self.only_after,
            "failed in B": self.failed_after,
            "missing in B": self.missing_after,
            "input changed": [pair.name() for pair in self.pairs if pair.has_other_input()],
            "superseded": self.superseded,
            **self.disturbed(),
        }
        mean = math.exp(sum(pair.change() for pair in self.pairs) / len(self.pairs))
        verdicts = [pair.verdict() for pair in self.pairs]
        counts = ", ".join(f"{verdicts.count(word)} {word}" for word in dict.fromkeys(verdicts))
        parts = [
            aligned([["", "A", "B"], *self.builds()]) if self.builds() else "",
            aligned(rows),
            self.whole_runs(),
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
                "noise": math.expm1(pair.noise()),
                "verdict": pair.verdict(),
                "job": pair.after.about["job"],
                "whole": pair.wholes(),
                "disturbed": [bool(result.disturbance) for result in (pair.before, pair.after)],
                "input_changed": pair.has_other_input(),
            }
            for pair in self.pairs
        ]
        return {
            "runs": runs,
            "only_in_a": self.only_before,
            "only_in_b": self.only_after,
            "failed_in_b": self.failed_after,
            "missing_in_b": self.missing_after,
            "superseded": self.superseded,
        }


def latest_results(folder: StudyFolder) -> tuple[dict[str, list[Result]], list[str]]:
    """With the files of those that later ones have superseded."""
    everything = verified_results(folder)
    kept = {app: latest(results) for app, results in everything.items()}
    files, kept_files = (
        {result.times["file"] for results in side.values() for result in results}
        for side in (everything, kept)
    )
    return kept, [str(folder.runs / file) for file in sorted(files - kept_files)]


def compare(before: StudyFolder, after: StudyFolder, threshold: float) -> Comparison:
    (earlier, old_before), (later, old_after) = latest_results(before), latest_results(after)
    pairs = [Pair(*both, threshold) for app in earlier for both in pair_up(earlier[app], later.get(app, []))]
    if not pairs:
        raise InputError(f"'{before.path}' and '{after.path}' have no run in common")
    taken = {id(result) for pair in pairs for result in (pair.before, pair.after)}
    only_before, only_after = (
        [name_of(result) for results in side.values() for result in results if id(result) not in taken]
        for side in (earlier, later)
    )
    was = {state.command: state.word for state in states_of(before)}
    lacking = [state for state in states_of(after) if state.word != DONE]
    failed = [state.command for state in lacking if state.word == FAILED and was.get(state.command) != FAILED]
    missing = [state.command for state in lacking if state.word != FAILED and was.get(state.command) == DONE]
    return Comparison(pairs, only_before, only_after, failed, missing, old_before + old_after)
