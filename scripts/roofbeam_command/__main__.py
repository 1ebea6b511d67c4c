"""The `roofbeam` command."""

import argparse
import errno
import io
import math
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from roofbeam_command import fit, model_commands, project, status
from roofbeam_command.command_line import Parser, check_output, count, file_name, name_strays, publish
from roofbeam_command.compare import compare
from roofbeam_command.demo import demo_study, gpu_demo_study
from roofbeam_command.errors import CommandError, InputError
from roofbeam_command.export import export
from roofbeam_command.files import write_whole
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers.choose import parse_launcher
from roofbeam_command.programs import checked_output, program
from roofbeam_command.run_files import files_among
from roofbeam_command.study import read_study
from roofbeam_command.units import printable

INTERRUPTED = 130
NO_FAULT_OF_THE_INPUT = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EPIPE)

# Commands import tqdm and matplotlib only when they need them, so that the others start at once.


def run_probe(arguments: argparse.Namespace) -> None:
    from roofbeam_command.local_runs import probe

    settings = {key: getattr(arguments, key) for key in ("nodes", "cores_per_node", "arguments", "placement")}
    launcher = parse_launcher({key: value for key, value in settings.items() if value is not None}, Path())
    launcher = replace(launcher, uses_gpus=arguments.device == "cuda")
    check_output(arguments.output, files_among(launcher.arguments))
    print(probe(launcher, arguments.output, Path()) + str(arguments.output))


def run_sweep(arguments: argparse.Namespace) -> None:
    from roofbeam_command.sweep import describe_study, sweep

    study, folder = read_study(arguments.study), StudyFolder(arguments.output)
    name_strays(folder.path)
    if arguments.dry_run:
        print(describe_study(study, folder))
    else:
        sweep(study, folder, arguments.wait)


def run_status(arguments: argparse.Namespace) -> None:
    folder = StudyFolder(arguments.folder)
    if not folder.manifest()["runs"]:
        raise InputError(f"'{arguments.folder}' holds no study; run roofbeam sweep first")
    name_strays(folder.path)
    states = status.states_of(folder, status.queue_of(folder))
    print(status.listing(states), flush=True)
    status.require_no_failure(states, folder)


def run_export(arguments: argparse.Namespace) -> None:
    name_strays(arguments.folder)
    print(*export(StudyFolder(arguments.folder), arguments.output or arguments.folder / "export"), sep="\n")


def run_compare(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.threshold < math.inf:
        raise InputError(f"--threshold must not be negative, and is {arguments.threshold}")
    before, after = StudyFolder(arguments.before), StudyFolder(arguments.after)
    if arguments.json:
        check_output(arguments.json, before.files_in_use() + after.files_in_use())
    name_strays(before.path, after.path)
    comparison = compare(before, after, arguments.threshold / 100)
    publish(comparison.listing(), comparison.described(), arguments.json)
    if arguments.fail_on_regression and (regressions := comparison.regressions()):
        raise CommandError(f"'{arguments.after}' has regressed: {regressions}")


def run_fit(arguments: argparse.Namespace) -> None:
    fitted = fit.fit(arguments.folder)
    print(fit.summary(fitted, with_parameters=True), flush=True)
    if not any(app["fitted"] for app in fitted["apps"].values()):
        raise InputError(
            f"'{arguments.folder}': {'; '.join(fit.obstacles(fitted)) or 'it has no usable record'}"
        )
    print(*map(printable, fit.obstacles(fitted)), arguments.folder / "fit.json", sep="\n")


def run_report(arguments: argparse.Namespace) -> None:
    name_strays(arguments.folder)
    fitted = fit.fit(arguments.folder, for_report=True)
    from roofbeam_command.report.page import write_report

    print(write_report(arguments.folder, fitted))


def run_project(arguments: argparse.Namespace) -> None:
    given = {name: value for name in project.OPTIONS if (value := getattr(arguments, name)) is not None}
    projection = project.project(arguments.machines, given, arguments.output)
    print(project.summary(projection), flush=True)
    from roofbeam_command.report.projection_page import write_projection

    print(write_projection(arguments.output, projection))


def run_demo(arguments: argparse.Namespace) -> None:
    from roofbeam_command.report.page import write_report
    from roofbeam_command.sweep import sweep

    folder = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    study = folder / "study.toml"
    if study.exists():
        print(f"Using the study that is already there: {study}")
    else:
        write_whole(study, gpu_demo_study() if arguments.device == "cuda" else demo_study())
    sweep(read_study(study), StudyFolder(folder))
    fitted = fit.fit(folder, for_report=True)
    print(fit.summary(fitted, with_parameters=False), "\nThe report is ready:", sep="\n", flush=True)
    print(write_report(folder, fitted))


def parser() -> Parser:
    top = Parser(prog="roofbeam", description="Measures mini-apps, fits their models and reports on both.")
    top.add_argument("--version", action="store_true", help="show the version and exit")
    commands = top.add_subparsers(metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], None], purpose: str) -> Parser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(run=run)
        return added

    demo = command("demo", run_demo, "probe, sweep every mini-app, fit and report")
    demo.add_argument("-o", "--output", type=Path, default=Path("roofbeam-demo"), metavar="DIR")
    probe = command("probe", run_probe, "measure the machine")
    probe.add_argument("-o", "--output", type=file_name, default=Path("machine.json"), metavar="FILE")
    for each, purpose in ((demo, "where the mini-apps run"), (probe, "cuda also measures a GPU")):
        each.add_argument("--device", choices=["cpu", "cuda"], type=str.lower, help=f"{purpose} [cpu]")
    probe.add_argument("--nodes", type=count, help="2 also measures messages between nodes [1]")
    probe.add_argument("--cores-per-node", type=count, metavar="CORES", help="[as many as here]")
    probe.add_argument(
        "--arguments", metavar="WORDS", help="for mpirun, as in --arguments='--hostfile hosts'"
    )
    probe.add_argument(
        "--no-placement",
        dest="placement",
        action="store_false",
        default=None,
        help="leave mapping and binding to --arguments",
    )
    sweep = command("sweep", run_sweep, "run a study; run again, it resumes")
    sweep.add_argument("study", type=Path)
    sweep.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    sweep.add_argument(
        "--dry-run", action="store_true", help="show each run's command or job script, and its memory"
    )
    sweep.add_argument(
        "--wait",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="for batch jobs to end, or return at once",
    )
    exporting = command("export", run_export, "write the records as CSV, and for Extra-P")
    exporting.add_argument("folder", type=Path, metavar="DIR")
    exporting.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="[DIR/export]")
    comparing = command("compare", run_compare, "set two studies side by side")
    comparing.add_argument("before", type=Path, metavar="A")
    comparing.add_argument("after", type=Path, metavar="B")
    comparing.add_argument(
        "--threshold", type=float, default=5, metavar="PERCENT", help="smaller changes count as noise [5]"
    )
    comparing.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit with 1 if a run is slower in B, has failed there or is missing",
    )
    comparing.add_argument("--json", type=file_name, metavar="FILE", help="also write the comparison there")
    projecting = command(
        "project", run_project, "evaluate the models of Ibeid, Olson and Gropp on any machine"
    )
    projecting.add_argument(
        "machines",
        nargs="*",
        metavar="MACHINE",
        help="a machine file, or one of the paper's, such as gpu-2025 [all four]",
    )
    projecting.add_argument("-o", "--output", type=Path, default=Path("projection"), metavar="DIR")
    for name, purpose in project.OPTIONS.items():
        projecting.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="X", help=purpose)
    model_commands.add_to(command)
    for name, run, purpose in [
        ("status", run_status, "show which runs are queued, done or failed, and why"),
        ("fit", run_fit, "fit and validate the models, into DIR/fit.json"),
        ("report", run_report, "fit, and write DIR/report.html"),
    ]:
        command(name, run, purpose).add_argument("folder", type=Path, metavar="DIR")
    return top


def run_command() -> None:
    top = parser()
    words = sys.argv[1:]
    names_a_run = bool(words) and words[0] in model_commands.NAMING_A_RUN
    cut = words.index("--") if names_a_run and "--" in words else len(words)
    arguments, unknown = top.parse_known_args(words[:cut], argparse.Namespace(command=words[cut + 1 :]))
    if unknown:
        hint = ". The program and its options go after two dashes" if names_a_run else ""
        top.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    try:
        if arguments.version:
            print("roofbeam", checked_output([program("probe"), "--version"]).partition(" ")[2], end="")
        elif "run" in arguments:
            arguments.run(arguments)
        else:
            top.error("a command is needed")
    except OSError as error:
        kind = CommandError if error.errno in NO_FAULT_OF_THE_INPUT else InputError
        raise kind(f"'{error.filename}': {error.strerror}" if error.filename else str(error)) from error
    except KeyError as error:
        raise InputError(f"a file of the study lacks the field {error}, which roofbeam writes") from error
    except ModuleNotFoundError as error:
        raise CommandError(
            f"the Python package {error.name} is missing; scripts/quickstart installs it"
        ) from error


def finish_standard_output() -> None:
    try:
        print(end="", flush=True)
    except OSError as error:
        # Otherwise Python would try again as it ends, and change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise CommandError(f"cannot write to standard output: {error.strerror}") from error


def main() -> int:
    # A batch system ends a job with SIGTERM. The running ranks must be stopped then too, and drafts removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As the compiled programs do: text is UTF-8, and a file's name keeps its bytes.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        try:
            run_command()
        finally:
            finish_standard_output()
    except CommandError as error:
        print(f"roofbeam: {printable(str(error))}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        print("roofbeam: interrupted; finished runs are kept, and batch jobs go on", file=sys.stderr)
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
