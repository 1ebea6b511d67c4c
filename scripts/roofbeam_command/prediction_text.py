"""A prediction in words."""

import math

from roofbeam_command.durations import duration_text
from roofbeam_command.files import Json
from roofbeam_command.records import COUNTS
from roofbeam_command.units import aligned, percent, plural, printable, with_prefix

LEAST_SHARE_SHOWN = 0.005
LAWS_SHOWN = (*COUNTS, "seconds", "peak_memory_bytes")


def time_text(times: Json) -> str:
    low, high = map(duration_text, times["interval"])
    return f"{duration_text(times['seconds'])} ({low} to {high})"


def nodes_text(nodes: int) -> str:
    return plural(nodes, "node")


def layout_text(layout: Json) -> str:
    return f"{plural(layout['ranks'], 'rank')} of {plural(layout['threads'], 'thread')}"


def machine_text(prediction: Json) -> str:
    factors = (
        f"{factor:g} times the {name.replace('_', ' ')}" for name, factor in prediction["scale"].items()
    )
    return ", with ".join(filter(None, [prediction["machine"], " and ".join(factors)]))


def memory_needs(prediction: Json) -> dict[str, tuple[int, int | None]]:
    """What a node needs and has, and what each of its GPUs does."""
    needs = {"node": (prediction["memory_bytes_per_node"], prediction["node"]["memory_bytes"])}
    if gpu := prediction.get("gpu"):
        needs["GPU"] = gpu["needed_bytes"], gpu["memory_bytes"]
    return needs


def fullest_share(prediction: Json) -> float:
    return max(needed / room if room else 0 for needed, room in memory_needs(prediction).values())


def memory_text(prediction: Json) -> str:
    return ", and ".join(
        f"{with_prefix(needed, 'B')} on a {holder}, "
        + (f"which has {with_prefix(room, 'B')}" if room else "whose memory is not known")
        for holder, (needed, room) in memory_needs(prediction).items()
    )


def misfit_text(prediction: Json, would_fit_on: Json | None) -> str:
    """Empty if it fits, or may."""
    if prediction["fits"] is not False:
        return ""
    most = prediction["machine_nodes"]
    limit = f", up to the machine's {most}," if most else ""
    return f"IT DOES NOT FIT IN MEMORY: it needs {memory_text(prediction)}.\n" + (
        f"It would fit on {nodes_text(would_fit_on['nodes'])}, with {layout_text(would_fit_on)}."
        if would_fit_on
        else f"No number of nodes{limit} was found on which it would."
    )


def gpu_rows(prediction: Json) -> list[list[str]]:
    if not (gpu := prediction.get("gpu")):
        return []
    rates = with_prefix(gpu["flops_per_second"], "flop/s"), with_prefix(gpu["memory_bytes_per_second"], "B/s")
    return [["GPUs", f"{gpu['count']} of {gpu['model']} on a node, each with {' and '.join(rates)}"]]


def node_rows(node: Json) -> list[list[str]]:
    """As they were understood, so that a wrong figure in a datasheet shows."""
    memory = f"{with_prefix(node['memory_bytes'], 'B')} of memory" if node["memory_bytes"] else "memory"
    rates = [
        f"{plural(node['cores'], 'core')} with {with_prefix(node['flops_per_second'], 'flop/s')} in all",
        f"{memory} at {with_prefix(node['memory_bytes_per_second'], 'B/s')}",
    ]
    if node["numa_domains"] > 1:
        rates.append(f"in {node['numa_domains']} NUMA domains")
    link = ["not known"]
    if node["link_bytes_per_second"]:
        link = [
            f"{with_prefix(node['link_bytes_per_second'], 'B/s')} each way for the whole node",
            f"a latency of {with_prefix(node['latency'], 's')}",
            *([f"in a {node['network']['shape']} network"] if node["network"] else []),
        ]
    return [["node", ", ".join(rates)], ["link", ", ".join(link)]]


def whole_rows(prediction: Json) -> list[list[str]]:
    """Those of the whole run and of its job, the first of which states the confidence."""
    whole, job = prediction["whole"], prediction["job"]
    rows = []
    if whole:
        rows.append(["whole run", time_text(whole)])
        rows += [
            [f"  {part.replace('_', '-')}", duration_text(seconds)]
            for part, seconds in whole["parts"].items()
            if seconds
        ]
    rows.append([job.removeprefix("the "), time_text(prediction)])
    rows[0][1] += f", with {percent(prediction['confidence'])} confidence"
    return rows if whole else [*rows, ["whole run", f"not known, since the runs timed only {job}"]]


def scaling_text(scaling: Json | None, job: str) -> str:
    if scaling is None:
        return "cannot be judged, since computing takes no time in this simulation"
    times = {point["ranks"]: point["seconds"] for point in scaling["points"] if point["fits"] is not False}
    if not times:
        return f"do not make it fit, up to the {scaling['points'][-1]['ranks']:,} that were tried"
    ranks = scaling["stops_paying_at"]
    verdict = (
        f"stop paying beyond {ranks:,}" if ranks else f"still pay at {max(times):,}, the most that were tried"
    )
    return f"{verdict}, where {job} takes {duration_text(times[ranks or max(times)])}"


def listed(heading: str, sentences: list[str]) -> str:
    return "\n  ".join([heading, *sentences]) if sentences else ""


def doubts_of(prediction: Json) -> list[str]:
    of_whole = (prediction["whole"] or {}).get("assumptions", [])
    return [
        listed("Warnings:", prediction["warnings"]),
        listed("It assumes:", [*prediction["assumptions"], *of_whole]),
        listed("It extrapolates:", prediction["extrapolations"]),
    ]


def laws_text(laws: list[Json]) -> str:
    rows = [
        [
            each["path"],
            each["quantity"].replace("_", " "),
            each["law"] + ("" if each["fits"] else f", which is off by {percent(each['error'])}"),
        ]
        for each in laws
        if each["quantity"] in LAWS_SHOWN or not each["fits"]
    ]
    return aligned([["region", "count", "law"], *rows]) if rows else ""


def paragraphs(parts: list[str]) -> str:
    return printable("\n\n".join(filter(None, parts)))


def summary(prediction: Json) -> str:
    total = prediction["seconds"] or math.inf
    regions = [region for region in prediction["regions"] if region["seconds"] >= LEAST_SHARE_SHOWN * total]
    longest = max(prediction["regions"], key=lambda region: region["seconds"])
    share = prediction["seconds_by_resource"].get(prediction["limit"], 0) / total
    of_a_rank = with_prefix(prediction["memory_bytes_per_rank"], "B")
    job = prediction["job"]
    return paragraphs(
        [
            f"Modelled from {plural(prediction['runs'], 'run')}: {prediction['app']} "
            f"on {layout_text(prediction)}, on {nodes_text(prediction['nodes'])} "
            f"of {machine_text(prediction)}",
            misfit_text(prediction, prediction["would_fit_on"]),
            aligned(
                [
                    *whole_rows(prediction),
                    ["memory", f"{of_a_rank} on the largest rank, and {memory_text(prediction)}"],
                    ["limit", f"{prediction['limit']}, for {percent(share)} of {job}"],
                    ["longest", longest["path"]],
                    ["more ranks", scaling_text(prediction["scaling"], job)],
                    *node_rows(prediction["node"]),
                    *gpu_rows(prediction),
                ]
            ),
            aligned(
                [["region", "share", f"time in {job}", "limit"]]
                + [
                    [each["path"], percent(each["seconds"] / total), time_text(each), each["limit"]]
                    for each in regions
                ]
            ),
            laws_text(prediction.get("laws", [])),
            *doubts_of(prediction),
        ]
    )
