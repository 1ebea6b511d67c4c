"""A study's records as one CSV table, and as Extra-P's JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

from roofbeam_command.files import Json, require_spared, write_whole
from roofbeam_command.folder import StudyFolder
from roofbeam_command.records import COUNTS, PARTS
from roofbeam_command.results import Result, grouped, verified_results

SET_BY_THE_RUN = ("json", "dry_run")


def cell(value: object) -> object:
    """A spreadsheet would take some text for a formula, unless an apostrophe leads it."""
    text = ",".join(map(str, value)) if isinstance(value, list) else value
    return f"'{text}" if isinstance(text, str) and re.match(r"\s*[=+@-]|[\t\r]", text) else text


def seconds_of(result: Result, region: Json) -> Json:
    """The whole job is as slow as its slowest rank."""
    return dict(result.record["job"]["seconds"] if region["path"] == "job" else region["seconds"])


def timed_regions(result: Result) -> list[Json]:
    """Of an imported run, only the job was timed, and nothing was counted."""
    return result.regions or [{"path": "job", "calls": 1, "counted": {}, "modelled": result.record["job"]}]


def whole_run_of(result: Result) -> dict[str, float]:
    """Its time and those of its parts, by their paths."""
    if not (whole := result.record.get("whole")):
        return {}
    return {"whole": whole["seconds"]} | {f"whole/{part}": whole["parts"][part] for part in PARTS}


def shared_bytes_in(work: Json) -> int | None:
    """Older records have no such count, since all their data went as messages."""
    return work.get("shared_bytes", 0 if "message_bytes" in work else None)


def rows_of(result: Result) -> Iterator[Json]:
    record = result.record
    whole = {f"{path.replace('/', '_')}_seconds": seconds for path, seconds in whole_run_of(result).items()}
    for region in timed_regions(result):
        seconds = seconds_of(result, region)
        yield {
            "file": result.times["file"],
            "label": result.label,
            "app": record["app"],
            "kind": result.kind,
            "problem": result.problem,
            "unknowns": result.times["unknowns"] if result.about["has_formulas"] else None,
            "ranks": record["ranks"],
            "threads": record["threads"],
            "shares_cores": record["environment"].get("shares_cores"),
            "peak_memory_bytes": record["peak_memory_bytes"] if result.regions else None,
            "region": region["path"],
            "calls": region["calls"],
            "seconds": seconds["median"],
            "seconds_min": seconds["min"],
            "seconds_low": seconds["interval"][0],
            "seconds_high": seconds["interval"][1],
            **{name: region["counted"].get(name) for name in COUNTS},
            **{f"modelled_{name}": region.get("modelled", {}).get(name) for name in COUNTS},
            **region.get("counters", {}),
            **{
                f"option_{name}": value
                for name, value in record["parameters"].items()
                if name not in SET_BY_THE_RUN
            },
            "job": result.about["job"],
            "disturbance": result.disturbance,
            "shared_bytes": shared_bytes_in(region["counted"]),
            "modelled_shared_bytes": shared_bytes_in(region.get("modelled", {})),
            **(whole if region["path"] == "job" else {}),
        }


def as_csv(results: list[Result]) -> str:
    rows = [row for result in results for row in rows_of(result)]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writerow({name: cell(name) for name in columns})
    writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def varied_parameters(results: list[Result]) -> list[str]:
    """Extra-P cannot model one that is constant, or follows from another, as size does in weak scaling."""
    points = {tuple(point_of(result).values()) for result in results}
    names = []
    for place, name in enumerate(point_of(results[0])):
        if len({point[: place + 1] for point in points}) > len({point[:place] for point in points}):
            names.append(name)
    return names or ["p"]


def point_of(result: Result) -> dict[str, float]:
    layout = {"p": result.record["ranks"], "t": result.record["threads"]}
    if result.about["has_formulas"]:
        return layout | {"n": result.times["unknowns"]}
    values = result.record["parameters"]
    return layout | {
        f"option_{name}" if name in layout else name: values.get(name, 0) for name in result.varied
    }


def metrics_of(result: Result, with_whole: bool) -> Iterator[tuple[str, Json]]:
    """For each path."""
    time = "time" if result.kind == "measured" else f"{result.kind} time"
    for region in timed_regions(result):
        counts = {name: [region["counted"][name]] for name in COUNTS if name in region["counted"]}
        if counts:
            counts["shared_bytes"] = [shared_bytes_in(region["counted"])]
        yield region["path"], {time: seconds_of(result, region)["samples"]} | counts
    if with_whole:
        yield from ((path, {time: [seconds]}) for path, seconds in whole_run_of(result).items())


def as_json_lines(results: list[Result]) -> str:
    names = varied_parameters(results)
    with_whole = all(map(whole_run_of, results))
    lines = []
    for result in results:
        point = {name: point_of(result)[name] for name in names}
        for path, metrics in metrics_of(result, with_whole):
            callpath = "->".join([*filter(None, [result.variant.replace("->", "-")]), *path.split("/")])
            lines += [
                {"params": point, "callpath": callpath, "metric": metric, "value": value}
                for metric, value in metrics.items()
            ]
    return "".join(json.dumps(line) + "\n" for line in lines)


def export(folder: StudyFolder, output: Path) -> list[Path]:
    by_app = verified_results(folder)
    texts = {"records.csv": as_csv([result for results in by_app.values() for result in results])}
    for app, results in by_app.items():
        # A run that shared cores would bend the scaling law.
        fair = [
            result for result in results if not result.record["environment"].get("shares_cores")
        ] or results
        weak = grouped(
            (result for result in fair if result.weak_series), lambda result: result.weak_series[0]
        )
        files = {f"{app}-weak-{series}": group for series, group in weak.items()}
        files[app] = [result for result in fair if not result.weak_series]
        texts |= {
            f"{re.sub(r'[^A-Za-z0-9-]', '_', name)}.jsonl": as_json_lines(group)
            for name, group in files.items()
            if group
        }
    require_spared(folder.own_files(), [output / name for name in texts])
    output.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        write_whole(output / name, text)
    return [output / name for name in texts]
