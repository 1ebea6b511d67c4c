"""A plan in words."""

from roofbeam_command.durations import duration_text
from roofbeam_command.files import Json
from roofbeam_command.plan import WHOLE_RUN
from roofbeam_command.prediction_text import (
    doubts_of,
    fullest_share,
    gpu_rows,
    layout_text,
    listed,
    machine_text,
    memory_text,
    misfit_text,
    node_rows,
    nodes_text,
    paragraphs,
    time_text,
)
from roofbeam_command.units import aligned, percent, plural, three_digits, with_prefix

SAFE_SHARE_OF_MEMORY = 0.9


def option_value(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return ",".join(f"{item:.15g}" if isinstance(item, float) else str(item) for item in items)


def placing_text(layout: Json) -> str:
    grid = f", with --grid {option_value(layout['grid'])}" if layout["grid"] else ""
    return f"{layout_text(layout)}, {layout['ranks_per_node']} on a node{grid}"


def safety_text(plan: Json) -> str:
    safe = plan["to_be_safe"]
    if not safe:
        return "no number of nodes was found that meets the deadline at the interval's upper end"
    if plan["interval"][1] <= plan["deadline"]:
        return "the same, since it meets the deadline at the interval's upper end too"
    return (
        f"{nodes_text(safe['nodes'])}, for at most {duration_text(safe['interval'][1])}: {placing_text(safe)}"
    )


def largest_text(plan: Json) -> str:
    if largest := plan["largest"]:
        return (
            f"--{largest['option']} {option_value(largest['value'])} fits on these ranks, "
            f"and takes {time_text(largest)}"
        )
    if plan["fits"] is None:
        return "not known, since the machine's file gives no size of the memory"
    if plan["grows"]:
        return f"not found by changing --{plan['grows']}; name another option with --grow"
    return "name the option that makes the problem larger with --grow"


def runners_up_table(plan: Json) -> str:
    rows = [
        [
            placing_text(each),
            time_text(each),
            with_prefix(each["memory_bytes_per_node"], "B"),
            "does not fit"
            if each["fits"] is False
            else ""
            if each["threads_were_run"]
            else "untried threads",
        ]
        for each in plan["runners_up"]
    ]
    return aligned([["runners-up", "time", "memory of a node", ""], *rows]) if rows else ""


def is_tight(prediction: Json) -> bool:
    if not prediction["fits"] or "memory" in prediction["scale"]:
        return False
    return fullest_share(prediction) > SAFE_SHARE_OF_MEMORY


def notes_of(plan: Json) -> list[str]:
    notes = {
        f"The runs timed only {plan['time_is_of']}, so that is what is planned, without set-up or output. "
        "If your run has N of them, add --jobs N.": not plan["jobs"] and plan["time_is_of"] != WHOLE_RUN,
        f"No run had {plural(plan['threads'], 'thread')} on a rank, so this layout is a gamble. "
        "Measure some that do, or keep to those that you have with --threads.": not plan["threads_were_run"],
        "It leaves little memory for the operating system. For a margin, add "
        f"--scale memory={SAFE_SHARE_OF_MEMORY}.": is_tight(plan["prediction"]),
        "The search left out its finer steps, so a somewhat better layout may exist.": plan["is_cut_short"],
    }
    return [note for note, applies in notes.items() if applies]


def summary(plan: Json) -> str:
    prediction = plan["prediction"]
    aim = (
        f"within {duration_text(plan['deadline'])}" if plan["deadline"] else f"on {nodes_text(plan['nodes'])}"
    )
    low, high = map(three_digits, plan["node_hours_interval"])
    rows = [
        ["nodes", f"{plan['nodes']}"],
        ["layout", placing_text(plan)],
        [
            "time",
            f"{time_text(plan)} for {plan['time_is_of']}, with {percent(plan['confidence'])} confidence",
        ],
        ["node-hours", f"{three_digits(plan['node_hours'])} ({low} to {high})"],
        *([["to be safe", safety_text(plan)]] if plan["deadline"] else []),
        ["memory", memory_text(prediction)],
        ["largest", largest_text(plan)],
        *node_rows(prediction["node"]),
        *gpu_rows(prediction),
    ]
    return paragraphs(
        [
            f"Modelled from {plural(prediction['runs'], 'run')}: {plan['app']} {aim}, "
            f"for {machine_text(prediction)}",
            misfit_text(prediction, plan["would_fit_on"]),
            aligned(rows),
            listed("Note:", notes_of(plan)),
            runners_up_table(plan),
            *doubts_of(prediction),
        ]
    )
