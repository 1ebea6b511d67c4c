"""Has the models fitted, and says what came of it."""

from pathlib import Path

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, require_spared, write_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.programs import ask_model
from roofbeam_command.units import percent, printable, with_prefix


def study_folder(folder: Path) -> StudyFolder:
    if not folder.is_dir():
        raise InputError(f"'{folder}' is not a folder; run roofbeam sweep first")
    return StudyFolder(folder)


def fit(folder: Path, for_report: bool = False) -> Json:
    study = study_folder(folder)
    outputs = [study.fit, *[study.report] * for_report]
    require_spared(study.own_files(*outputs), outputs)
    fitted = ask_model("fit", {"folder": folder})
    write_json(study.fit, fitted)
    return fitted


def parameter_text(name: str, parameter: Json) -> str:
    if parameter["status"] == "undetermined":
        return "undetermined"
    value, error = parameter["value"], parameter["relative_error"]
    form = (lambda seconds: with_prefix(seconds, "s")) if name.startswith("seconds") else percent
    return f"{form(value)} ± {form(value * error)}" + (
        " (confounded)" if parameter["status"] == "confounded" else ""
    )


def obstacles(fitted: Json) -> list[str]:
    return [
        f"no model of {name}: {app['obstacle']}" for name, app in fitted["apps"].items() if not app["fitted"]
    ]


def summary(fitted: Json, with_parameters: bool) -> str:
    lines = [f"Left out {entry['file']}: {entry['reason']}" for entry in fitted["excluded"]]
    for name, app in fitted["apps"].items():
        if not app["fitted"]:
            continue
        held_out = app["errors"]["held_out"]
        lines.append(
            f"{name}: with each {app['held_out_by']} held out in turn, the median error is "
            f"{percent(held_out['median'])} and the worst {percent(held_out['worst'])}"
        )
        if ahead := app["errors"].get("ahead"):
            lines[-1] += (
                f"; from smaller runs alone, {percent(ahead['median'])} and {percent(ahead['worst'])}"
            )
        for path, region in app["regions"].items():
            texts = (
                f"{key.replace('_', ' ')} {parameter_text(key, item)}"
                for key, item in region["parameters"].items()
                if item["status"] != "undetermined"
            )
            if with_parameters and (shown := ", ".join(texts)):
                lines.append(f"  {path}: {shown}")
    lines += [f"{name}: {note}" for name, app in fitted["apps"].items() for note in app["notes"]]
    return printable("\n".join(lines))
