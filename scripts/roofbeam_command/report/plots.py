"""The report's plots. Each draws at most what stays readable; the tables hold every run."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from roofbeam_command.choose import solver_name
from roofbeam_command.files import Json
from roofbeam_command.records import PARTS, part_name
from roofbeam_command.report.drawing import GREY, colours, label_log_axis, legend_beside, new_figure
from roofbeam_command.results import Result, ScalingCurve, grouped, spread_out
from roofbeam_command.units import plural, with_prefix

MOST_CURVES = 8
MOST_BARS = 24
LABEL_WIDTH = 56
ROUNDING = 1e-16
LEAST_ERROR_SHOWN = 1e-8


def wrapped(label: str) -> str:
    return textwrap.fill(label, LABEL_WIDTH, max_lines=3, placeholder="…")


def by_layout(results: list[Result]) -> list[tuple[str, list[Result]]]:
    ordered = sorted(results, key=lambda result: (result.cores, result.record["threads"], result.order()))
    return spread_out(list(grouped(ordered, lambda result: result.but_for_extent).items()), MOST_CURVES)


def label_sizes(axes: Axes, results: list[Result]) -> None:
    name, sizes = results[0].extent[0], [result.extent[1] for result in results]
    if min(sizes) <= 0:
        axes.set_xlabel(name)
        return
    axes.set(xscale="log", xlim=(min(sizes) / 1.3, max(sizes) * 1.3))
    label_log_axis(axes.xaxis, name, "" if results[0].about["has_formulas"] else None)


def measured_and_modelled(results: list[Result]) -> Figure:
    figure = new_figure()
    axes = figure.add_subplot(yscale="log")
    for (label, group), colour in zip(by_layout(results), colours(), strict=False):
        sizes = [result.extent[1] for result in group]
        measured = [result.times["measured"] for result in group]
        intervals = [result.record["job"]["seconds"]["interval"] for result in group]
        axes.vlines(sizes, [low for low, _ in intervals], [high for _, high in intervals], color=colour)
        axes.plot(sizes, measured, "o", color=colour, label=wrapped(label))
        for model, line in (("fitted", "-"), ("machine", ":")):
            if all(model in result.times for result in group):
                times = [result.times[model] for result in group]
                axes.plot(sizes, times, linestyle=line, marker="_", color=colour)
    axes.plot([], [], "o", color=GREY, label=results[0].kind)
    if "fitted" in results[0].times:
        axes.plot([], [], "-", color=GREY, label="modelled: fitted")
    axes.plot([], [], ":", color=GREY, label="modelled: machine alone")
    label_sizes(axes, results)
    label_log_axis(axes.yaxis, f"time of {results[0].about['job']}", "s")
    legend_beside(axes)
    return figure


def short_name(path: str) -> str:
    return path.removeprefix("job/")


def region_colours(results: list[Result]) -> dict[str, str]:
    """The same in every plot. The run with the most regions sets the order."""
    fullest_first = sorted(results, key=lambda result: -len(result.times["regions"]))
    paths = dict.fromkeys(path for result in fullest_first for path in result.times["regions"])
    return dict(zip(paths, colours(), strict=False))


def shares_of_time(
    bars: list[tuple[Result, float, dict[str, float]]], palette: dict[str, str], hatched: Collection[str] = ()
) -> Figure:
    """Each bar has its run, its time, and the seconds of its pieces."""
    shown = spread_out(bars, MOST_BARS)
    names = [wrapped(f"{result.problem}, {result.layout}") for result, _, _ in shown]
    lines = 1 + max(name.count("\n") for name in names)
    figure = new_figure(max(2.6, 0.9 + (0.1 + 0.14 * lines) * len(shown)))
    axes = figure.add_subplot()
    labelled = set()
    for row, (_, time, pieces) in enumerate(shown):
        total, start = sum(pieces.values()) or 1, 0.0
        for name, seconds in pieces.items():
            axes.barh(
                row,
                seconds / total,
                left=start,
                color=palette[name],
                edgecolor="white",
                linewidth=0.5,
                hatch="////" if name in hatched else None,
                label=None if name in labelled else short_name(name),
            )
            labelled.add(name)
            start += seconds / total
        axes.text(1.01, row, with_prefix(time, "s"), va="center", fontsize=8.5)
    axes.set_yticks(range(len(shown)), names, fontsize=8.5)
    axes.set(xlim=(0, 1.12), ylim=(len(shown) - 0.4, -0.6), xlabel=f"share of the {shown[0][0].kind} time")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(visible=False)
    legend_beside(axes)
    return figure


def time_by_region(results: list[Result]) -> Figure:
    palette = region_colours(results)
    bars = [
        (
            result,
            result.times["measured"],
            {path: each["measured"] for path, each in result.times["regions"].items()},
        )
        for result in results
    ]
    computing = {
        path
        for result in results
        for path, each in result.times["regions"].items()
        if each["counted"]["flops"]
    }
    return shares_of_time(bars, palette, palette.keys() - computing)


def time_by_part(results: list[Result]) -> Figure:
    """Of whole runs."""
    wholes = ((result, result.record["whole"]) for result in results)
    bars = [
        (result, whole["seconds"], {part_name(part): whole["parts"][part] for part in PARTS})
        for result, whole in wholes
    ]
    return shares_of_time(bars, dict(zip(map(part_name, PARTS), colours(), strict=False)))


def time_by_thread(results: list[Result]) -> Figure:
    """For each algorithm, the largest run with the most threads."""
    runs = grouped(results, lambda result: result.record["parameters"].get("algorithm", ""))
    palette = region_colours(results) if set(runs) == {"blocked"} else {}
    figure = new_figure(3.2)
    panels = figure.subplots(1, len(runs), sharey=True, squeeze=False)[0]
    for axes, (algorithm, group) in zip(panels, runs.items(), strict=True):
        result = max(group, key=lambda result: (result.record["threads"], result.order()))
        threads = result.record["result"]["thread_seconds"]
        below = [0.0] * len(threads)
        for kind, colour in zip(threads[0], colours(), strict=False):
            seconds = [thread[kind] for thread in threads]
            axes.bar(
                range(len(threads)),
                seconds,
                bottom=below,
                color=palette.get(f"job/{kind}", colour),
                label=kind,
            )
            below = [sum(pair) for pair in zip(below, seconds, strict=True)]
        axes.set_title(f"{algorithm}\n{result.size}", fontsize=9.5)
        axes.set(xlabel="thread", xticks=spread_out(list(range(len(threads))), 5))
        axes.grid(visible=False, axis="x")
    panels[0].set_ylabel("measured time")
    panels[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: with_prefix(value, "s")))
    legend_beside(panels[-1])
    return figure


def scaling(curves: list[ScalingCurve]) -> Figure:
    figure = new_figure(3.8)
    times = figure.add_subplot(1, 2, 1, xscale="log", yscale="log")
    efficiency = figure.add_subplot(1, 2, 2, xscale="log", ylabel="parallel efficiency")
    shown = spread_out(curves, MOST_CURVES)
    for curve, colour in zip(shown, colours(), strict=False):
        cores = [result.cores for result in curve.results]
        times.plot(cores, curve.seconds(), "o-", color=colour)
        times.plot(cores, curve.ideal_seconds(), "--", color=colour, linewidth=0.9)
        efficiency.plot(cores, curve.efficiencies(), "o-", color=colour, label=wrapped(curve.label))
    efficiency.axhline(1, linestyle="--", color=GREY, linewidth=0.9, label="ideal")
    efficiency.set_ylim(0, max(1.1, efficiency.get_ylim()[1]))
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    low, high = times.get_ylim()
    times.set_ylim(min(low, high / 3), high * 1.1)  # A narrow range would make a cliff of a few per cent.
    label_log_axis(times.yaxis, f"{shown[0].results[0].kind} time", "s")
    ticks = spread_out(sorted({result.cores for curve in shown for result in curve.results}), 8)
    for axes in (times, efficiency):
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlabel("cores")
    legend_beside(efficiency)
    return figure


def time_against_team_size(curves: dict[str, dict[int, Result]]) -> Figure:
    figure = new_figure(3.4)
    axes = figure.add_subplot(xscale="log", xlabel="ranks in the largest team")
    for (label, curve), colour in zip(spread_out(list(curves.items()), MOST_CURVES), colours(), strict=False):
        axes.plot(
            list(curve),
            [result.times["measured"] for result in curve.values()],
            "o-",
            color=colour,
            label=wrapped(label),
        )
        axes.set_ylabel(f"{curve[min(curve)].kind} time of a step")
    sizes = sorted({size for curve in curves.values() for size in curve})
    axes.set_xticks(sizes, map(str, sizes))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: with_prefix(value, "s")))
    legend_beside(axes)
    return figure


def cores_on_node(result: Result) -> int:
    return int(result.record["environment"]["ranks_per_node"] * result.record["threads"])


def roofline(results: list[Result], rooflines: list[Json]) -> Figure:
    """The kernels of the runs that used the most cores of a node, under that node's ceilings."""
    cores = max(map(cores_on_node, results))
    roof = next(roof for roof in rooflines if roof["cores"] == cores)
    shares = [(result, cores / result.cores) for result in results if cores_on_node(result) == cores]
    return under_ceilings(shares, roof, plural(cores, "core"), region_colours(results))


def gpu_roofline(results: list[Result], roof: Json) -> Figure:
    shares = [(result, 1 / result.record["ranks"]) for result in results]
    return under_ceilings(shares, roof, "one GPU", region_colours(results))


def under_ceilings(
    shares: list[tuple[Result, float]], roof: Json, holder: str, palette: dict[str, str]
) -> Figure:
    """Each run comes with the share of its work that is done under this roof."""
    points = defaultdict(list)
    for result, share in shares:
        for path, times in result.times["regions"].items():
            work = times["counted"]
            if work["flops"] and work["bytes"] and times["measured"]:
                rate = work["flops"] / times["measured"] * share
                points[path].append((work["flops"] / work["bytes"], rate))

    figure = new_figure()
    axes = figure.add_subplot(xscale="log", yscale="log")
    for path, of_kernel in points.items():
        axes.plot(
            *zip(*of_kernel, strict=True),
            "o",
            color=palette[path],
            alpha=0.8,
            label=short_name(path),
        )
    intensities = [level["ridge"] for level in roof["levels"]] + [
        x for each in points.values() for x, _ in each
    ]
    left, right, peak = min(intensities) / 3, max(intensities) * 3, roof["flops_per_second"]
    for level, line in zip(reversed(roof["levels"]), ["-", "--", "-.", ":"], strict=False):
        rates = [left * level["bytes_per_second"], peak, peak]
        label = f"{level['name']}, {with_prefix(level['bytes_per_second'], 'B/s')}"
        axes.plot(
            [left, level["ridge"], right],
            rates,
            line,
            color="black" if line == "-" else GREY,
            linewidth=1,
            label=label,
        )
    axes.annotate(
        f"peak {with_prefix(peak, 'flop/s')}",
        (min(level["ridge"] for level in roof["levels"]), peak),
        (0, 4),
        textcoords="offset points",
        fontsize=8.5,
    )
    highest = max([peak, *(rate for each in points.values() for _, rate in each)])
    axes.set(xlim=(left, right), ylim=(axes.get_ylim()[0] * 0.9, highest * 1.4))
    label_log_axis(axes.xaxis, "counted flops for each byte of memory traffic", None)
    label_log_axis(axes.yaxis, f"measured rate on {holder}", "flop/s")
    legend_beside(axes)
    return figure


def prediction_error(results: list[Result], test: str) -> Figure:
    figure = new_figure(3.2)
    axes = figure.add_subplot(ylabel=f"predicted against {results[0].kind}")
    axes.axhline(0, color=GREY, linewidth=0.9)
    for (label, group), colour in zip(by_layout(results), colours(), strict=False):
        tested = [result for result in group if test in result.times]
        errors = [result.times[test] / result.times["measured"] - 1 for result in tested]
        axes.plot([result.extent[1] for result in tested], errors, "o", color=colour, label=wrapped(label))
    reach = max(0.1, *map(abs, axes.get_ylim()))
    axes.set_ylim(-reach, reach)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    label_sizes(axes, results)
    legend_beside(axes)
    return figure


def time_against_error(solvers: list[Json]) -> Figure:
    """On the layout with the most cores among those that the most solvers ran on."""
    layouts = Counter(
        layout for solver in solvers for layout in {(run["ranks"], run["threads"]) for run in solver["runs"]}
    )
    ranks, threads = max(layouts, key=lambda layout: (layouts[layout], layout[0] * layout[1], layout))
    figure = new_figure()
    axes = figure.add_subplot(xscale="log", yscale="log")
    for solver, colour in zip(solvers, colours(), strict=False):
        runs = [run for run in solver["runs"] if (run["ranks"], run["threads"]) == (ranks, threads)]
        points = [(max(run["error"], ROUNDING), run["seconds"]) for run in runs]
        if points:
            axes.plot(*zip(*points, strict=True), "o-", color=colour, label=solver_name(solver))
        for run, point in zip(runs, points, strict=True):
            axes.annotate(run["size"], point, (4, 3), textcoords="offset points", fontsize=7, color=colour)
    # A spectral solver reaches rounding, and would squeeze the others into a corner.
    axes.set_xlim(max(LEAST_ERROR_SHOWN, axes.get_xlim()[0]), min(2, axes.get_xlim()[1]))
    label_log_axis(axes.xaxis, "relative error", None)
    label_log_axis(axes.yaxis, f"time on {plural(ranks, 'rank')} of {plural(threads, 'thread')}", "s")
    legend_beside(axes)
    return figure
