"""The figures that follow from the paper's models, on one page."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roofbeam_command import project
from roofbeam_command.files import Json, write_whole
from roofbeam_command.report.drawing import GREY, as_svg, colours, label_log_axis, legend_beside, new_figure
from roofbeam_command.report.page import templates
from roofbeam_command.report.plots import wrapped

READINGS = ("printed", "working")
MARKED = {"fft": "o", "p2p": "s", "m2l_kifmm": "^", "m2l_cartesian": "v", "v_cycle": "D"}
METHODS = {"fft": "FFT", "fmm_kifmm": "KIFMM", "fmm_cartesian": "Cartesian\nFMM", "v_cycle": "V-cycle"}


def panels(draw: Callable[[Axes, str], None]) -> Figure:
    """One for each reading."""
    figure = new_figure(3.6)
    both = figure.subplots(1, 2, sharey=True)
    for axes, reading in zip(both, READINGS, strict=True):
        axes.set(title=reading, yscale="log")
        draw(axes, reading)
    both[1].set_ylabel("")
    legend_beside(both[1])
    return figure


def over_intensity(
    curves: dict[str, list[list[float]]], systems: list[Json], label: str, unit: str | None
) -> Figure:
    """Curves, with each kernel where its intensity on that curve's system puts it."""

    def draw(axes: Axes, reading: str) -> None:
        axes.set_xscale("log")
        for (name, curve), system, colour in zip(curves.items(), systems, colours(), strict=False):
            axes.plot(*zip(*curve, strict=True), color=colour, label=wrapped(name))
            for kernel, marker in MARKED.items():
                if intensity := system["problem"][reading][kernel].get("intensity"):
                    axes.plot(intensity, height_of(curve, intensity), marker, color=colour)
        for kernel, marker in MARKED.items():
            axes.plot([], [], marker, color=GREY, label=project.KERNELS[kernel])
        label_log_axis(axes.xaxis, "flops for each byte", None)
        label_log_axis(axes.yaxis, f"modelled {label}", unit)

    return panels(draw)


def height_of(curve: list[list[float]], at: float) -> float:
    """Of the line as it is drawn."""
    after = next((place for place, (x, _) in enumerate(curve[1:], start=1) if x >= at), len(curve) - 1)
    (x0, y0), (x1, y1) = curve[after - 1 : after + 1]
    return y0 + (y1 - y0) * (at - x0) / (x1 - x0)


def bars(groups: dict[str, str], series: dict[str, tuple[Json, str]], label: str, unit: str | None) -> Figure:
    """Each series is a problem's kernels, and the field to show."""

    def draw(axes: Axes, reading: str) -> None:
        width = 0.8 / len(series)
        for number, ((name, (problem, field)), colour) in enumerate(
            zip(series.items(), colours(), strict=False)
        ):
            values = {
                place: value
                for place, kernel in enumerate(groups)
                if (value := problem[reading][kernel].get(field))
            }
            places = [place - 0.4 + (number + 0.5) * width for place in values]
            axes.bar(places, list(values.values()), width, color=colour, label=wrapped(name))
        axes.set_xticks(range(len(groups)), list(groups.values()), fontsize=8)
        axes.grid(visible=False, axis="x")
        label_log_axis(axes.yaxis, f"modelled {label}", unit)

    return panels(draw)


def figures_of(projection: Json) -> dict[str, Figure]:
    systems = projection["systems"]
    first, latest = systems[0], max(systems, key=lambda system: system["year"])
    named = {f"{number}. {system['name']}": system for number, system in enumerate(systems, start=1)}

    def vulnerability(kind: str) -> Figure:
        series = {name: (system["small_problem"], f"{kind}_vulnerability") for name, system in named.items()}
        return bars(METHODS, series, f"{kind} vulnerability", None)

    def energy(curve: str, label: str, unit: str | None) -> Figure:
        curves = {device["name"]: device[curve] for device in projection["energy"]}
        return over_intensity(curves, [first] * len(curves), label, unit)

    moving = {
        f"{name}: {part}": (system["problem"], f"{part}_seconds")
        for name, system in named.items()
        if system["year"] == latest["year"]
        for part in ("memory", "network")
    }
    short = {
        "fft": "FFT",
        "fft_on_torus": "on a\ntorus",
        "p2p": "P2P",
        "m2l_kifmm": "M2L,\nKIFMM",
        "m2l_cartesian": "M2L,\nCart.",
        "v_cycle": "V-cycle",
    }
    times = {name.replace("_", " "): curve for name, curve in first["time_over_least"].items()}
    memories = {memory["name"]: memory["roofline"] for memory in latest["memories"]}
    figures = {
        "Rooflines (the paper's Figures 6, 10 and 16)": over_intensity(
            {name: system["roofline"] for name, system in named.items()}, systems, "rate of a node", "flop/s"
        ),
        f"Time for each flop on {first['name']} (Figure 7)": over_intensity(
            times, [first] * 2, "time over that at peak", None
        ),
        "Data vulnerability (Figure 8)": vulnerability("data"),
        "Time to move data (Figure 11)": bars(short, moving, "time", "s"),
        f"Energy rooflines, with the intensities on {first['name']} (Figure 12)": energy(
            "flops_per_joule", "flops for each joule", ""
        ),
        "Energy for each flop (Figure 13)": energy("energy_over_least", "energy over the least", None),
        f"Memory technologies on {latest['name']} (Figure 15)": over_intensity(
            memories, [latest] * len(memories), "rate of a node", "flop/s"
        ),
    }
    if any(system["small_problem"]["printed"]["fft"]["communication_vulnerability"] for system in systems):
        figures["Communication vulnerability (Figure 9)"] = vulnerability("communication")
    return figures


def write_projection(folder: Path, projection: Json) -> Path:
    page = (
        templates()
        .get_template("projection.html")
        .render(
            projection=projection,
            figures={title: as_svg(figure) for title, figure in figures_of(projection).items()},
            heading_of=project.heading_of,
            table_of=project.table_of,
            warnings_of=project.warnings_of,
        )
    )
    path = folder.absolute() / "projection.html"
    write_whole(path, page)
    return path
