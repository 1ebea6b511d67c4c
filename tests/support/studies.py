"""What tests of whole studies share."""

import json
import os
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import jsonschema

from support.running import roofbeam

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


def benchmark(peer, *arguments):
    done = subprocess.run(
        [sys.executable, ROOT / f"benchmarks/against_{peer}.py", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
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
