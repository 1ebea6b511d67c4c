"""Runs Python programs that import the library, alone or on ranks."""

import sys

from support.installation import BUILD, printed_by
from support.studies import ROOT

EXAMPLES = ROOT / "examples/python"


def python_command(*arguments, python=sys.executable, path=BUILD / "python"):
    return ["env", f"PYTHONPATH={path}", python, *arguments]


def printed_by_python(*arguments, ranks=None, **options):
    return printed_by(ranks, *python_command(*arguments, **options))
