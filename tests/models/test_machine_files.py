"""A mistake in a machine file is named by its key."""

import copy
import json
from pathlib import Path

import pytest

from roofbeam_command.errors import InputError
from roofbeam_command.programs import ask_model
from support.running import assert_refused, load, roofbeam, run
from support.studies import ROOT, edit, released_study

LINK = {
    "latency": 1e-6,
    "seconds_per_message": 0,
    "bandwidth": [{"message_bytes": 8, "bytes_per_second": 1e9}],
}
MACHINE = load(ROOT / "tests/scripts/released/machine.json") | {
    "messages": {"within_node": LINK, "between_nodes": copy.deepcopy(LINK)},
    "network": {"shape": "Torus", "sides": [4, 4.0, 8], "hop_latency": 1e-7},
    "processor": "cpu",
    "year": 2020,
    "nodes": 1e3,
    "comment": "ours",
}
del MACHINE["environment"]["variables"]  # Its keys are OpenMP's.


def places(value, path=()):
    """Every key at any depth; of a list, those of its last item."""
    if isinstance(value, list) and value:
        yield from places(value[-1], (*path, -1))
    for key, item in value.items() if isinstance(value, dict) else ():
        yield path, key
        yield from places(item, (*path, key))


def message_after(change, path=()):
    machine = owner = copy.deepcopy(MACHINE)
    for step in path:
        owner = owner[step]
    change(owner)
    Path("m.json").write_text(json.dumps(machine))
    try:
        ask_model("project", {"machines": [Path("m.json")]})
    except InputError as error:
        return str(error)
    return ""


def test_the_whole_file_opens():
    assert message_after(lambda _: None) == ""


def test_every_misspelt_key_is_named():
    for path, key in places(MACHINE):
        message = message_after(lambda owner, key=key: owner.update({key[1:]: owner.pop(key)}), path)
        assert ("no schema" if key == "schema" else f"unknown key '{key[1:]}'") in message


def test_a_missing_key_or_a_wrong_type_is_named_unless_nothing_reads_it():
    for path, key in places(MACHINE):
        missing = message_after(lambda owner, key=key: owner.pop(key), path)
        mistyped = message_after(lambda owner, key=key: owner.update({key: True}), path)
        assert key in mistyped or key == "comment" or "environment" in path
        assert "json.exception" not in missing + mistyped
        assert key in missing or not missing or "environment" in (*path, key)
    assert "uplinks" in message_after(
        lambda owner: owner.update(network={"shape": "tree", "nodes_per_switch": 4})
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"network": {"shape": "torus", "side": [2, 2, 2]}}, "'side'"),
        ({"environment": 3}, "environment is 3"),
    ],
)
def test_each_reader_refuses_it(change, words):
    folder = released_study("out")
    edit(folder / "machine.json", lambda machine: machine.update(change))
    assert_refused(run("fft", "--dry-run", "--machine", folder / "machine.json"), words)
    assert_refused(roofbeam("fit", folder), words)
    assert_refused(roofbeam("predict", folder, "--", "fft", "--size", 8), words)
