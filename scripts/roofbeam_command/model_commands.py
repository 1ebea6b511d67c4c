"""The arguments of the commands that apply a fit, and of the one that imports times for it."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from roofbeam_command import choose, plan, plan_text, predict, prediction_text
from roofbeam_command.command_line import Parser, check_output, count, file_name, name_strays, publish
from roofbeam_command.durations import seconds_in
from roofbeam_command.errors import InputError
from roofbeam_command.folder import StudyFolder
from roofbeam_command.importing import Import, import_table
from roofbeam_command.problems import as_option
from roofbeam_command.project import machine_file
from roofbeam_command.settings import choice

NAMING_A_RUN = ("predict", "plan", "import")  # After two dashes.
SCALABLE = ("flops", "memory-bandwidth", "memory", "network-bandwidth", "latency")

AddCommand = Callable[[str, Callable[[argparse.Namespace], None], str], Parser]


def named_run(arguments: argparse.Namespace) -> tuple[str, list[str]]:
    if not arguments.command or arguments.command[0].startswith("-"):
        raise InputError("name the run after two dashes, as in: -- fft --size 2048")
    return arguments.command[0], arguments.command[1:]


def factors_of(what_ifs: list[str]) -> dict[str, float]:
    factors = {}
    for text in what_ifs:
        if not (found := re.fullmatch(r"(.*)=\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)x?\s*", text.lower())):
            raise InputError(f"--scale takes NAME=FACTOR, such as network-bandwidth=2, and not '{text}'")
        name = choice(as_option(found[1]), "the name in --scale", SCALABLE).replace("-", "_")
        if name in factors:
            raise InputError(f"--scale names {as_option(name)} twice")
        factors[name] = float(found[2])
    return factors


def setting_of(arguments: argparse.Namespace, with_layout: bool = True) -> predict.Setting:
    names = ["folder", "machine", "year", *["ranks", "threads", "ranks_per_node"] * with_layout]
    setting = predict.Setting(
        **{name: getattr(arguments, name) for name in names}, scale=factors_of(arguments.scale)
    )
    if arguments.json:
        check_output(arguments.json, setting.inputs())
    name_strays(setting.folder)
    return setting


def run_predict(arguments: argparse.Namespace) -> None:
    setting = setting_of(arguments)
    problem = setting.problem(*named_run(arguments))
    prediction = predict.predict_problem(setting, problem)
    check_output(arguments.json, predict.files_of(prediction, problem))
    prediction["would_fit_on"] = (
        plan.layout_that_would_fit(setting, problem) if prediction["fits"] is False else None
    )
    publish(prediction_text.summary(prediction), prediction, arguments.json)


def run_plan(arguments: argparse.Namespace) -> None:
    question = plan.Question(
        None if arguments.deadline is None else seconds_in(arguments.deadline),
        *(getattr(arguments, name) for name in ("nodes", "max_nodes", "threads", "jobs", "grow")),
    )
    setting = setting_of(arguments, with_layout=False)
    problem = setting.problem(*named_run(arguments))
    answer = plan.plan(setting, problem, question)
    check_output(arguments.json, predict.files_of(answer["prediction"], problem))
    publish(plan_text.summary(answer), answer, arguments.json)


def run_choose(arguments: argparse.Namespace) -> None:
    chosen = choose.choose(setting_of(arguments), arguments.size, arguments.error)
    publish(choose.summary(chosen), chosen, arguments.json)


def run_import(arguments: argparse.Namespace) -> None:
    machine = machine_file(arguments.machine) if arguments.machine else None
    folder = StudyFolder(arguments.output)
    request = Import(
        arguments.table, folder, machine, *named_run(arguments), arguments.ignore, arguments.replace
    )
    print(import_table(request))


def add_import(importing: Parser) -> None:
    importing.usage = "roofbeam import TABLE.csv -o DIR --machine FILE [options] -- APP [its options]"
    importing.add_argument(
        "table",
        type=Path,
        metavar="TABLE.csv",
        help="with the columns seconds, ranks, and any of APP's options",
    )
    importing.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    importing.add_argument("--machine", metavar="FILE", help="where the times were measured [DIR's]")
    importing.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="one that is not read; may be repeated",
    )
    importing.add_argument(
        "--replace", action="store_true", help="drop the times that the table's runs already have in DIR"
    )


def add_plan(planning: Parser) -> None:
    planning.usage = "roofbeam plan DIR (--deadline TIME | --nodes N) [options] -- APP [its options]"
    aim = planning.add_mutually_exclusive_group(required=True)
    aim.add_argument("--deadline", metavar="TIME", help="such as 90s, 30min, 1h30m or 01:30:00")
    aim.add_argument("--nodes", type=count, metavar="N", help="find the best layout on so many")
    planning.add_argument("--max-nodes", type=count, metavar="N", help="the most to try [the machine's]")
    planning.add_argument("--threads", type=count, metavar="T", help="on each rank [the best]")
    planning.add_argument(
        "--jobs", type=count, metavar="N", help="plan for N solves, steps or products [the whole run]"
    )
    planning.add_argument("--grow", metavar="OPTION", help="of APP, for the largest problem [its size]")


def add_to(command: AddCommand) -> None:
    add_import(command("import", run_import, "make records from a table of times measured elsewhere"))
    predicting = command("predict", run_predict, "say what a run not yet made will cost")
    predicting.usage = "roofbeam predict DIR [options] -- APP [its options]"
    add_plan(planning := command("plan", run_plan, "say how many nodes a run needs, and its best layout"))
    choosing = command("choose", run_choose, "say which Poisson solver reaches an error soonest")
    choosing.add_argument(
        "--size", type=count, default=16, metavar="N", help="the fewest cells along a side [16]"
    )
    choosing.add_argument("--error", type=float, required=True, metavar="E", help="relative, and at most")
    for each in (predicting, choosing):
        each.add_argument("--ranks", type=count, default=1, metavar="P", help="[1]")
        each.add_argument("--threads", type=count, default=1, metavar="T", help="on each rank [1]")
        each.add_argument("--ranks-per-node", type=count, metavar="R", help="[as many as its cores allow]")
    for each in (predicting, planning, choosing):
        each.add_argument("folder", type=Path, metavar="DIR")
        each.add_argument(
            "--machine", metavar="FILE", help="a machine file, a datasheet or a shipped name [DIR's]"
        )
        each.add_argument("--year", type=float, help="project the machine to this year")
        each.add_argument(
            "--scale",
            action="append",
            default=[],
            metavar="NAME=FACTOR",
            help=f"multiply the machine's {', '.join(SCALABLE[:-1])} or {SCALABLE[-1]}; may be repeated",
        )
        each.add_argument("--json", type=file_name, metavar="FILE", help="also write the answer there")
