"""What tests of whole studies share."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import jsonschema

from support.running import load, record_of, roofbeam

ROOT = Path(__file__).parent.parent.parent
# Each part would do something, were it taken for more than text.
AWKWARD = """=a b'c"d $(touch pwned) `touch pwned` <script>%j"""


def toml_text(text):
    return json.dumps(text)


def sweep_into(folder, study):
    (folder / "study.toml").write_text(study)
    done = roofbeam("sweep", folder / "study.toml", "-o", folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def released_study(name):
    """A copy of a folder that commit edba3e4 wrote. Blanks, paths and the CPU's name were taken out of it."""
    return shutil.copytree(ROOT / "tests/scripts/released", Path(name))


def edit(path, change):
    document = load(path)
    change(document)
    Path(path).write_text(json.dumps(document))


@cache
def this_cpu():
    return record_of("fft", "--size", 4, "--repeat", 1)["environment"]["cpu"]


def unprobed_folder(name):
    """With a machine file for this CPU, which saves a sweep the probe's seconds."""
    Path(name).mkdir()
    machine = load(ROOT / "tests/scripts/released/machine.json") | {"cpu": this_cpu()}
    del machine["environment"]["instruction_set"]
    Path(name, "machine.json").write_text(json.dumps(machine))
    return Path(name)


def set_times(path, samples):
    def change(record):
        ordered = sorted(samples)
        record["job"]["seconds"] |= {
            "min": ordered[0],
            "median": ordered[len(ordered) // 2],
            "interval": [ordered[0], ordered[-1]],
            "samples": samples,
        }

    edit(path, change)


def compared(before, after, *options, status=0):
    done = roofbeam("compare", before, after, *options, "--json", "compared.json", "--fail-on-regression")
    assert done.returncode == status, done.stdout + done.stderr
    return load("compared.json")


def benchmark(peer, *arguments):
    done = subprocess.run(
        [sys.executable, ROOT / f"benchmarks/against_{peer}.py", *arguments],
        env=os.environ | {"PYTHONPATH": f"{ROOT}/scripts:{os.environ['ROOFBEAM_BIN']}/../python"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_fits_schema(document, name):
    jsonschema.validate(document, json.loads((ROOT / f"schemas/{name}.schema.json").read_text()))


def records_in(folder):
    records = [json.loads(path.read_text()) for path in sorted((folder / "runs").iterdir())]
    for record in records:
        assert_fits_schema(record, "record")
    return records


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text += data
