import importlib

import pytest

from support.installation import BUILD


@pytest.fixture
def roofbeam(monkeypatch):
    """Not imported during collection, since some stages build no library, or one that Python cannot load."""
    monkeypatch.syspath_prepend(BUILD / "python")
    return importlib.import_module("roofbeam")
