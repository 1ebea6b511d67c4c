"""Includes run one way, the back-end seam holds, and one word names one type."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("include", "common", "models", "miniapps", "analysis", "api", "bindings")
SOURCES = {
    path.relative_to(ROOT).as_posix().removeprefix("include/"): path.read_text()
    for folder in FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".hpp", ".cpp", ".cu")
}

# Each layer, by the first pattern that fits a file, and the layers that it may include besides its own.
GROUND = {"public", "common"}
LAYERS = {
    "public": (r"roofbeam/", set()),
    "frame": (r"common/app/", {*GROUND, "record", "models"}),
    "record": (r"common/record/", GROUND),
    "common": (r"common/", GROUND),
    "models": (r"models/", GROUND),
    "analysis": (r"analysis/", {*GROUND, "models"}),
    "probe": (r"miniapps/probe/", {*GROUND, "record", "models", "frame"}),
    "plan": (r"miniapps/\w+/(aggregates/)?(problem|plan)/", GROUND),
    "seam": (r"miniapps/\w+/(aggregates/)?backend\.hpp", {*GROUND, "plan"}),
    "choice": (r"miniapps/\w+/(aggregates/)?backend\.cpp", {*GROUND, "seam", "cpu", "cuda"}),
    "arithmetic": (r"miniapps/\w+/(arithmetic/|step_work\.)", {*GROUND, "plan", "seam"}),
    "cpu": (r"miniapps/\w+/(aggregates/)?cpu/", {*GROUND, "plan", "seam", "arithmetic"}),
    "cuda": (r"miniapps/\w+/cuda/", {*GROUND, "plan", "seam", "arithmetic"}),
    "exchange": (r"miniapps/\w+/(aggregates/)?exchange/", {*GROUND, "plan", "seam"}),
    "options": (r"miniapps/\w+/options\.", {*GROUND, "plan", "solver"}),
    "model": (r"miniapps/\w+/(aggregates/)?model/", {*GROUND, "record", "plan", "seam", "solver", "options"}),
    "app": (
        r"miniapps/\w+/app/",
        {*GROUND, "record", "frame", "plan", "seam", "exchange", "solver", "options", "model"},
    ),
    "solver": (r"miniapps/", {*GROUND, "plan", "seam", "exchange"}),
    "api": (r"api/", {*GROUND, "record", "plan", "seam", "solver", "options", "model"}),
    "bindings": (r"bindings/", {"public"}),
}
MINI_APPS = ("fft", "mg", "fmm", "combi", "ci")
SHARED_ROLES = {
    "Solver",
    "SolverOptions",
    "Problem",
    "Plan",
    "Choices",
    "Operations",
    "Kernels",
    "Request",
    "App",
}


def layer_of(source):
    return next(name for name, (pattern, _) in LAYERS.items() if re.match(pattern, source))


def mini_app_of(source):
    return source.split("/")[1] if source.startswith("miniapps/") else None


def includes_of(source):
    named = re.findall(r'^#include ["<](.+?)[">]', SOURCES[source], re.MULTILINE)
    return [header for header in named if header in SOURCES]


def may_include(source, header):
    if mini_app_of(source) and mini_app_of(header) not in (None, mini_app_of(source)):
        return False
    return layer_of(header) in {layer_of(source), *LAYERS[layer_of(source)][1]}


def reached_from(source):
    reached, waiting = set(), [source]
    while waiting:
        new = set(includes_of(waiting.pop())) - reached
        reached |= new
        waiting += new
    return reached


def test_includes_run_one_way():
    assert [
        (source, header)
        for source in SOURCES
        for header in includes_of(source)
        if not may_include(source, header)
    ] == []
    TopologicalSorter({source: includes_of(source) for source in SOURCES}).prepare()  # Raises on a cycle.


def test_no_include_escapes_that_check():
    quoted = {
        header for text in SOURCES.values() for header in re.findall(r'#include "(?!generated/)(.+)"', text)
    }
    assert quoted <= SOURCES.keys()


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("common/system/simulation.hpp", "models/machine.hpp"),
        ("models/pricing.cpp", "miniapps/fft/plan/plan.hpp"),
        ("miniapps/fmm/plan/plan.cpp", "miniapps/fmm/model/regions.hpp"),
        ("miniapps/mg/solver.cpp", "miniapps/mg/cpu/operations.hpp"),
        ("miniapps/mg/aggregates/solver.cpp", "miniapps/mg/aggregates/cpu/operations.hpp"),
        ("miniapps/mg/cuda/operations.cpp", "miniapps/mg/cpu/operations.hpp"),
        ("miniapps/mg/solver.cpp", "miniapps/fft/solver.hpp"),
        ("miniapps/ci/solver.cpp", "common/app/run.hpp"),
        ("bindings/c/fft.cpp", "miniapps/fft/solver.hpp"),
    ],
)
def test_the_rules_forbid(source, header):
    assert not may_include(source, header)


@pytest.mark.parametrize("app", MINI_APPS)
def test_all_mini_apps_have_one_shape(app):
    parts = (
        "solver.hpp options.hpp backend.hpp plan/plan.hpp cpu/operations.hpp model/regions.hpp app/job.hpp"
    )
    assert {f"miniapps/{app}/{part}" for part in parts.split()} <= SOURCES.keys()


def test_plans_and_back_ends_do_not_communicate():
    sources = [source for source in SOURCES if layer_of(source) in ("plan", "seam", "cpu", "cuda")]
    assert [source for source in sources if "common/parallel/communicator.hpp" in reached_from(source)] == []


def test_messages_are_posted_in_one_place():
    posting = [
        source for source, text in SOURCES.items() if re.search(r"MPI_(I?send|I?recv|Wait)", text, re.I)
    ]
    assert posting == ["common/parallel/exchange.cpp"]


def test_threads_work_only_behind_the_seam():
    above = [source for source in SOURCES if layer_of(source) in ("solver", "exchange")]
    above.remove("miniapps/combi/grid.cpp")  # It fills a task's values, which lie on the host.
    assert [source for source in above if re.search(r"#pragma omp|\.parallel\(", SOURCES[source])] == []


def test_no_type_of_the_models_is_defined_twice():
    """Their libraries are compiled apart, and so the compiler would not see it."""
    headers = [text for source, text in SOURCES.items() if re.match(r"models/.*\.hpp", source)]
    names = re.findall(r"^(?:struct|class|enum class) (\w+)[^;\n]*{", "".join(headers), re.M)
    assert sorted(names) == sorted(set(names))


def test_one_word_names_one_type():
    parts = defaultdict(set)
    for source, text in SOURCES.items():
        if source.endswith(".hpp"):
            for name in re.findall(
                r"^(?:struct|class|enum class) (?:ROOFBEAM_PUBLIC |alignas\(.*\) )?(\w+)[^;\n]*{", text, re.M
            ):
                parts[name].add(mini_app_of(source) or source.split("/")[0])
    assert {name: found for name, found in parts.items() if len(found) > 1 and name not in SHARED_ROLES} == {}
