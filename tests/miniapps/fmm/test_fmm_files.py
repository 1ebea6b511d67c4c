"""Particles from files, and bad input."""

from pathlib import Path

import numpy as np
import pytest

from support.charges import direct_sum, random_charges, relative_error
from support.running import assert_refused, record_of, run

SOURCES = random_charges(500).astype(np.float32).astype(float)


def save_array(rows):
    with Path("particles").open("wb") as file:
        np.save(file, rows)


@pytest.mark.parametrize(
    "save",
    [
        lambda: save_array(np.asfortranarray(SOURCES, dtype=">f4")),
        lambda: np.savetxt(
            "particles", SOURCES[:, ::-1], delimiter=";", newline="\r\n", header="Ions\nCharge;Z;Y;X"
        ),
    ],
)
def test_results_follow_the_order_of_a_file(save):
    save()
    record = record_of(
        "fmm",
        "--input",
        "particles",
        "--targets",
        "particles",
        "--output",
        "out.npy",
        "--leaf-size",
        20,
        ranks=3,
    )
    assert record["parameters"]["particles"] == len(SOURCES)
    assert relative_error(np.load("out.npy"), direct_sum(SOURCES, SOURCES)) < 1e-6


def test_a_long_table_is_counted_once_it_is_read():
    np.savetxt(
        "particles", np.r_[np.round(random_charges(60_000), 3), random_charges(20_000, seed=2)], fmt="%.15g"
    )
    assert (
        record_of("fmm", "--input", "particles", "--tolerance", 0.1, "--repeat", 1, ranks=2)["layout"][
            "unknowns"
        ]
        == 80_000
    )


@pytest.mark.parametrize(
    ("save", "words"),
    [
        (save_array, "row 401 (index 400): y is nan"),
        (lambda rows: np.savetxt("particles", rows, header="x y z q"), "line 402 (row 401): y is 'nan'"),
    ],
)
def test_a_value_that_is_not_a_number_is_refused_with_its_row(save, words):
    rows = SOURCES.copy()
    rows[[400, 450], 1] = np.nan
    save(rows)
    assert_refused(run("fmm", "--input", "particles", ranks=3), words)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--input columns.npy", "needs (N, 4)"),
        ("--input empty.npy", "one or more rows"),
        ("--input missing.txt", "missing.txt"),
        ("--input rows.npy --particles 5", "cannot be used together"),
        ("--input rows.npy --output rows.npy", "would overwrite"),
        ("--rhs slab.npy", "cubic grid"),
        ("--length 2", "--periodic"),
        ("--periodic 0", "--periodic"),
        ("--tolerance 1e-16", "--tolerance"),
        ("--m2l fft --order 30", "limit of --m2l fft"),
        ("--particles 100000000000000", "memory"),
    ],
)
def test_bad_input_is_refused(options, words):
    for name, rows in {
        "rows": SOURCES,
        "columns": SOURCES.T,
        "empty": SOURCES[:0],
        "slab": np.ones((4, 4, 5)),
    }.items():
        np.save(name, rows)
    assert_refused(run("fmm", *options.split(), ranks=2), words)
