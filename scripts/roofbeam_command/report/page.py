"""Puts the report together."""

from pathlib import Path

import jinja2

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, read_json, write_whole
from roofbeam_command.fit import parameter_text
from roofbeam_command.folder import StudyFolder
from roofbeam_command.records import part_name
from roofbeam_command.report import plots
from roofbeam_command.report.drawing import as_svg
from roofbeam_command.results import Result, load_results, strong_curves, team_curves, weak_curves
from roofbeam_command.status import DONE, states_of
from roofbeam_command.units import percent, plural, with_prefix


def hardest_test(fitted: Json) -> str:
    return "ahead" if "ahead" in fitted["errors"] else "held_out"


def draw(results: list[Result], fitted: Json, fit: Json) -> dict[str, str]:
    figures = {"model": plots.measured_and_modelled(results)}
    if timed := [result for result in results if result.regions]:
        figures["regions"] = plots.time_by_region(timed)
    if wholes := [result for result in results if "whole" in result.record]:
        figures["whole"] = plots.time_by_part(wholes)
    counted = [result for result in timed if result.kind == "measured" and result.record["job"]["flops"]]
    if on_cpus := [result for result in counted if not result.is_on_gpus]:
        figures["roofline"] = plots.roofline(on_cpus, fit["rooflines"])
    if on_gpus := [result for result in counted if result.is_on_gpus]:
        figures["gpu_roofline"] = plots.gpu_roofline(on_gpus, fit["gpu"]["roofline"])
    if teams := team_curves(results):
        figures["teams"] = plots.time_against_team_size(teams)
    for name, curves in (("strong", strong_curves(results)), ("weak", weak_curves(results))):
        if curves:
            figures[name] = plots.scaling(curves)
    if threaded := [result for result in timed if "thread_seconds" in (result.record["result"] or {})]:
        figures["threads"] = plots.time_by_thread(threaded)
    if fitted["fitted"]:
        figures["errors"] = plots.prediction_error(results, hardest_test(fitted))
    return {name: as_svg(figure) for name, figure in figures.items()}


def gpu_row(result: Result, models: Json) -> Json:
    """What was measured, beside the paper's models of it."""
    record, whole = result.record, result.record.get("whole", {})
    regions = [*record["regions"], *record.get("outside_job", [])]
    return {
        "result": result,
        "paper": models["runs"][result.times["file"]],
        "energy_model": models["energy_model"],
        "link_seconds": sum(
            each["seconds"]["median"] for each in regions if each.get("activity") == "transfer"
        ),
        "joules": whole.get("gpu_joules"),
    }


def app_section(folder: StudyFolder, name: str, fit: Json) -> Json:
    fitted = fit["apps"][name]
    results = load_results(folder, fitted)
    usable = [result for result in results if "excluded" not in result.times]
    # Runs that shared cores are drawn only if there are no others, and the page then says so.
    drawn = usable or results
    return {
        "name": name,
        "title": drawn[0].about["title"],
        "job": drawn[0].about["job"],
        "fit": fitted,
        "test": hardest_test(fitted),
        "whole_errors": (fitted.get("whole") or {}).get("errors"),
        "kind": drawn[0].kind,
        "results": results,
        "usable": len(usable),
        "largest": max(
            drawn,
            key=lambda result: (
                result.times["unknowns"],
                result.order()[0],
                result.cores,
                result.record["ranks"],
            ),
        ),
        "plots": draw(drawn, fitted, fit),
        "gpu_rows": [gpu_row(result, fit["gpu"]) for result in drawn if result.is_on_gpus],
        "parameters": list(
            dict.fromkeys(key for region in fitted["regions"].values() for key in region["parameters"])
        ),
    }


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "si": with_prefix,
        "percent": percent,
        "plural": plural,
        "part": part_name,
        "short": plots.short_name,
    }
    environment.globals["parameter_text"] = parameter_text
    return environment


def write_report(folder: Path, fit: Json) -> Path:
    study = StudyFolder(folder)
    try:
        missing = [state for state in states_of(study) if state.word != DONE]
        # In the study's order, and then those of added records.
        commands = [entry["command"].partition(" ")[0] for entry in study.manifest()["runs"]]
        names = [name for name in dict.fromkeys([*commands, *fit["apps"]]) if name in fit["apps"]]
        page = (
            templates()
            .get_template("page.html")
            .render(
                title=folder.resolve().name,
                machine=read_json(folder / "machine.json"),
                apps=[app_section(study, name, fit) for name in names],
                solvers=as_svg(plots.time_against_error(fit["solvers"])) if fit["solvers"] else None,
                missing=missing,
                excluded=fit["excluded"],
            )
        )
    except (KeyError, jinja2.UndefinedError) as error:
        raise InputError(f"a file in '{folder}' lacks a field that roofbeam writes: {error}") from error
    write_whole(study.report, page)
    return study.report
