"""Has the models fitted, and says what came of it."""

from pathlib import Path

from roofbeam.errors import InputError
from roofbeam.files import Json, read_json
from roofbeam.programs import checked_output, program
from roofbeam.units import percent, with_prefix


def fit(folder: Path) -> Json:
    if not folder.is_dir():
        raise InputError(f"'{folder}' is not a folder; run roofbeam sweep first")
    checked_output([program("model"), "fit", str(folder)])
    return read_json(folder / "fit.json")


def parameter_text(name: str, parameter: Json) -> str:
    if parameter["value"] is None:
        return "undetermined"
    value, error = parameter["value"], parameter["relative_error"]
    form = (lambda seconds: with_prefix(seconds, "s")) if name == "seconds_per_call" else percent
    text = form(value) + (f" ± {form(value * error)}" if error is not None else "")
    return text + (" (confounded)" if parameter["status"] == "confounded" else "")


def summary(fitted: Json) -> str:
    lines = [f"Left out {entry['file']}: {entry['reason']}" for entry in fitted["excluded"]]
    for name, app in fitted["apps"].items():
        if not app["fitted"]:
            continue
        held_out = app["errors"]["held_out"]
        lines.append(
            f"{name}: with each {app['held_out_by']} held out in turn, the median error is "
            f"{percent(held_out['median'])} and the worst {percent(held_out['worst'])}"
        )
        for path, region in app["regions"].items():
            texts = (
                f"{key.replace('_', ' ')} {parameter_text(key, item)}"
                for key, item in region["parameters"].items()
            )
            lines.append(f"  {path}: {', '.join(texts)}")
    lines += [f"{name}: {note}" for name, app in fitted["apps"].items() for note in app["notes"]]
    return "\n".join(lines)
