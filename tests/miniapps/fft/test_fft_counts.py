"""Counted work against the model, the dry run and Open MPI's own monitoring; memory; wisdom."""

from pathlib import Path

import pytest

from support.running import assert_refused, monitored_sends, needs_open_mpi, record_of, run

WORK = ["flops", "bytes", "messages", "message_bytes", "shared_bytes"]
BY_FFTW = ["--transforms", "fftw"]


@pytest.mark.parametrize(
    "options",
    [
        "--size 96,128,130",
        "--size 96,128,130 --exchange messages",
        "--size 1,1,97",
        "--size 21,22,97 --grid 1,3 --transpose alltoall --bc neumann",
    ],
)
def test_a_dry_run_foretells_the_counts(options):
    real = record_of("fft", *options.split(), "--repeat", 2, ranks=3, threads=2)
    dry = record_of("fft", *options.split(), "--dry-run", "--ranks", 3, "--threads", 2)
    assert [dry["job"][key] for key in WORK] == [real["job"][key] for key in WORK]
    assert dry["layout"] == real["layout"]
    assert "seconds" not in dry["job"]
    counted = {region["path"]: region["counted"] for region in real["regions"]}
    for region in dry["regions"]:
        assert {key: region["modelled"][key] for key in WORK} == counted[region["path"]]


@needs_open_mpi
@pytest.mark.parametrize(
    ("ranks", "options"), [(2, "--size 128"), (6, "--size 21,22,97 --grid 3,2 --chunks 2"), (7, "--size 4")]
)
def test_pipelined_transposes_agree_with_open_mpi(ranks, options):
    record, messages, size = monitored_sends(
        "fft", *options.split(), "--exchange=messages", ranks=ranks, kind="E"
    )
    assert (messages, size) == (record["job"]["messages"], record["job"]["message_bytes"])
    assert messages > 0
    shared, *through_mpi = monitored_sends("fft", *options.split(), ranks=ranks, kind="E")
    assert through_mpi == [0, 0]
    assert shared["job"]["shared_bytes"] > 0


@needs_open_mpi
def test_all_to_all_transposes_agree_with_open_mpi():
    options = ["--size", 120, "--grid", "3,2", "--transpose", "alltoall"]
    record, _, size = monitored_sends("fft", *options, ranks=6, kind="I")
    # The samples of each further repeat add a few kilobytes to the record's reductions.
    assert 0 <= size - record["job"]["message_bytes"] < 10_000


@pytest.mark.resources
@pytest.mark.parametrize(("ranks", "grid", "fields"), [(1, "1,1", 2), (2, "2,1", 3), (2, "1,2", 3)])
def test_peak_memory_is_foretold_and_within_bounds(ranks, grid, fields):
    record = record_of("fft", "--size", 256, "--grid", grid, "--repeat", 1, ranks=ranks)
    assert fields < record["total_peak_memory_bytes"] / (8 * 256**3) < 1.5 * fields
    assert record["peak_memory_bytes"] == pytest.approx(record["layout"]["modelled_memory_bytes"], rel=0.15)


def test_wisdom_is_kept_between_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    record_of("fft", *BY_FFTW, "--size", "8,8,17", ranks=2)
    (wisdom,) = (tmp_path / "cache/roofbeam").iterdir()
    first, inode = wisdom.read_text(), wisdom.stat().st_ino
    record_of("fft", *BY_FFTW, "--size", "17,8,8")
    assert wisdom.stat().st_ino == inode, "nothing was planned anew"
    record_of("fft", *BY_FFTW, "--size", "19,8,8")
    assert set(first.splitlines()) < set(wisdom.read_text().splitlines())
    wisdom.write_text("(fftw-3 damaged")
    record_of("fft", *BY_FFTW, "--size", "19,8,8")
    assert "rdft" in wisdom.read_text()


def test_a_named_file_that_is_not_wisdom_is_left_alone():
    Path("notes.txt").write_text("my notes")
    assert_refused(run("fft", *BY_FFTW, "--size", 17, "--wisdom", "notes.txt", ranks=2), "not wisdom")
    assert Path("notes.txt").read_text() == "my notes"
