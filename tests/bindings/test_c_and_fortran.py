"""Runs the two programs beside this file, which check the C and Fortran interfaces of an installation."""

import shutil
from pathlib import Path

import pytest

from support.installation import (
    build_by_pkg_config,
    cached,
    install,
    launch,
    mpi_wrapper,
    printed_by,
    require_fortran,
)
from support.running import assert_refused

pytestmark = pytest.mark.resources
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("bindings"))


@pytest.fixture(scope="module")
def in_c(prefix):
    strict = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-lm")
    return build_by_pkg_config(prefix, "cc", HERE / "c_calls.c", prefix.parent, *strict)


@pytest.fixture(scope="module")
def in_fortran(prefix):
    require_fortran(prefix)
    return build_by_pkg_config(prefix, mpi_wrapper("mpif90"), HERE / "fortran_calls.f90", prefix.parent)


@pytest.mark.parametrize("language", ["in_c", "in_fortran"])
@pytest.mark.parametrize(
    ("starts_mpi", "ranks"), [("nobody", None), ("caller", 1), ("roofbeam", 2), ("caller", 3)]
)
def test_answers_errors_and_callbacks(request, language, starts_mpi, ranks):
    printed = printed_by(ranks, request.getfixturevalue(language), starts_mpi)
    assert printed == f"roofbeam {cached('CMAKE_PROJECT_VERSION')} is well\n"


def test_one_rank_that_checks_a_failed_call_ends_the_job(in_c):
    assert_refused(launch(2, in_c, "fails"), "the place for the result is NULL")


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_fortran_error_without_a_status_ends_the_job_with_one_message(in_fortran, ranks):
    assert_refused(launch(ranks, in_fortran, "fails"), "the last rank's complaint")


def test_fortran_solvers_can_be_copied(in_fortran):
    printed_by(None, in_fortran, "copies")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_copies_of_fortran_solvers_are_freed_once(in_fortran):
    checks = ("--leak-check=full", "--errors-for-leak-kinds=definite", "--error-exitcode=1")
    printed_by(None, "valgrind", *checks, in_fortran, "copies")
