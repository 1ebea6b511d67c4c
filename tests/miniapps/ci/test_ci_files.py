"""One made-up interaction in every format and spelling, and the ways that files go wrong."""

import itertools
import math
import random
from pathlib import Path

import pytest

from support.nuclei import DenseModel, allowed_elements, column, nucleons, snt_text, states_of
from support.running import assert_refused, record_of, run

ORBITS = [(0, 2, 3, 0), (1, 0, 1, 0)]
BOTH = ORBITS + [(*orbit[:3], 1) for orbit in ORBITS]
ENERGIES = [1.25, -0.5]
CHANCE = random.Random(1)
ISOSPIN = {
    (*element, t): round(CHANCE.uniform(-2, 2), 4) for t in (0, 1) for element in allowed_elements(ORBITS, t)
}
SPS = "iso\n2\n0.0 2.0 1.5 2\n1.0 0.0 0.5 2\n"
NUCLEUS = [*nucleons(2, 3), "--states", 4]
SCALING = (18 / 21) ** 0.3


def any_order(a, b, c, d, j, t):
    def phase(first, second):
        return (-1) ** ((ORBITS[first][2] + ORBITS[second][2]) // 2 + j + t) if first > second else 1

    pairs = sorted([tuple(sorted((a, b))), tuple(sorted((c, d)))])
    return phase(a, b) * phase(c, d) * ISOSPIN.get((*pairs[0], *pairs[1], j, t), 0)


def proton_neutron_lines(by_isospin):
    for a, b, c, d, j in allowed_elements(BOTH):
        plain = (a % 2, b % 2, c % 2, d % 2, j)
        if a // 2 == b // 2:
            yield (a, b, c, d, j, 1), any_order(*plain, 1)
        elif by_isospin:
            yield from (((a, b, c, d, j, t), any_order(*plain, t)) for t in (0, 1) if any_order(*plain, t))
        else:
            norm = math.sqrt((1 + (a + 2 == b)) * (1 + (c + 2 == d))) / 2
            yield (a, b, c, d, j, 1), norm * (any_order(*plain, 0) + any_order(*plain, 1))


XPN = dict(proton_neutron_lines(False))
UPN = dict(proton_neutron_lines(True))
TWO_BODY = {key[:5]: value for key, value in XPN.items()}
ONE_BODY = {(a, a): ENERGIES[a % 2] for a in range(4)}
SNT = snt_text(BOTH, ONE_BODY, TWO_BODY, "8 8", ("0", "1 18 -0.3"))


def int_text(elements, header):
    lines = (f"{a + 1} {b + 1} {c + 1} {d + 1} {j} {t} {v}\n" for (a, b, c, d, j, t), v in elements.items())
    return header.format(count=len(elements)) + "\n" + "".join(lines)


ISO = int_text(ISOSPIN, "! made up\n{count} 1.25 -0.5 16. 18. 0.3")
PN_HEADER = "-{count} 1.25 -0.5 1.25\n-0.5 16 18 0.3"


def energies_of(one_body, two_body):
    return column(DenseModel(BOTH, (2, 3), 1, 0).levels(one_body, two_body, 4), "energy")


@pytest.fixture(scope="module")
def expected():
    return energies_of(ONE_BODY, {key: SCALING * value for key, value in TWO_BODY.items()})


def files(interaction, orbits=None, name=None):
    path = Path(name or ("force.int" if orbits else "force.snt"))
    path.write_bytes(interaction.encode())
    if orbits:
        Path("orbits.txt").write_bytes(orbits.encode())
    return ["--interaction", path, *(["--orbits", "orbits.txt"] if orbits else [])]


def swapped(two_body):
    """Every pair the other way round, and so neutrons first."""
    return {
        (d, c, b, a, j): value * (-1) ** (sum(BOTH[each][2] for each in (a, b, c, d)) // 2)
        for (a, b, c, d, j), value in two_body.items()
    }


def repeating_last(text, count):
    return text.replace(f"\n{count} ", f"\n{count + 1} ") + text.splitlines()[-1] + "\n"


SAME = {
    "snt": (SNT, None, []),
    "snt, swapped": (snt_text(BOTH, ONE_BODY, swapped(TWO_BODY), "8 8", ("1 41", "1 18 -0.3")), None, []),
    "snt, repeated": (repeating_last(SNT, len(XPN)), None, []),
    "snt, comments": ("\ufeff2024 fit\n" + SNT.replace("\n", " ! 1 = p\r\n\r\n # so\r\n"), None, []),
    "snt, commas": (SNT.replace(" ", ",").replace("1.25", "12.5D-1"), None, []),
    "snt, decimal commas": (SNT.replace(" ", ";").replace(".", ","), None, []),
    "iso": (ISO, SPS, []),
    "iso, to the end": (int_text(ISOSPIN, "0 1.25 -0.5 16 18 0.3"), SPS.upper().replace("\n", "\r"), []),
    "iso, no count": (int_text(ISOSPIN, "1.25 -0.5"), "! sd\n" + SPS, ["--mass-scaling", "16,18,0.3"]),
    "iso, more one-body": (
        ISO.replace("1.25", "1.00") + "1\n1 1 0.25\n",
        "pnw\n2\n0 2 1.5 0 1\n1 0 .5 0 1\n",
        [],
    ),
    "iso, repeated": (repeating_last(ISO, len(ISOSPIN)), SPS, ["--duplicates", "replace"]),
    "iso, NuShell": (ISO, "! sd\nt\n16 8\n2\n1 2\n1 1 2 3\n2 2 0 1\nold input\n1 2 3 4\n", []),
    "xpn": (int_text(XPN, PN_HEADER), "wpn\n2\n" + "0 2 1.5 2\n1 0 0.5 2\n" * 2, []),
    "xpn, tagged": (
        int_text(
            {(*key[:5], key[0] // 2 == key[1] // 2 or key[4] % 2): v for key, v in XPN.items()},
            "!xpn\n" + PN_HEADER,
        ).replace("True", "1"),
        SPS,
        [],
    ),
    "upn": (int_text(UPN, PN_HEADER), "pn\n16 8\n4\n2 2 2\n1 1 2 3\n2 2 0 1\n3 1 2 3\n4 2 0 1\n", []),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_spectrum(expected, name):
    interaction, orbits, options = SAME[name]
    record = record_of("ci", *files(interaction, orbits), *NUCLEUS, *options)
    assert column(record["result"]["states"], "energy") == pytest.approx(expected, abs=1e-9)
    assert record["layout"]["form"] == name[:3]
    assert record["layout"]["scaling"].endswith(f"= {SCALING:.6f}")


def test_duplicates_may_add():
    *_, last = ISOSPIN
    doubled = states_of(
        *files(int_text(ISOSPIN | {last: 2 * ISOSPIN[last]}, "0 1.25 -0.5 16 18 0.3"), SPS), *NUCLEUS
    )
    added = states_of(*files(repeating_last(ISO, len(ISOSPIN)), SPS), *NUCLEUS, "--duplicates", "add")
    assert column(added, "energy") == pytest.approx(column(doubled, "energy"), abs=1e-9)


def test_holes_lower_the_mass():
    record = record_of("ci", *files(SNT.replace("2 2 8 8", "2 2 8 -20")), *NUCLEUS)
    assert record["layout"]["scaling"].startswith("(27/18)")
    assert set(column(record["result"]["states"], "t")) == {None}


def test_isospin_includes_an_unequal_core():
    orbits = [(0, 4, 7, 0), (1, 3, 7, 1)]
    text = snt_text(orbits, {}, {(0, 1, 0, 1, 0): -1}, "50 82")
    assert column(states_of(*files(text), *nucleons(1, 1), "--states", 1), "t") == [16]


def test_an_orbit_of_weight_99_stays_empty():
    record = record_of("ci", *files(ISO, SPS.replace("0.5 2", "0.5 99")), *NUCLEUS)
    assert record["result"]["dimension"] == 5


def no_core_text(kinetic=0.0):
    orbits = [(*orbit, kind) for kind in (0, 1) for orbit in [(0, 0, 1), (0, 1, 1), (0, 1, 3)]]
    pairs = [
        each
        for each in allowed_elements(orbits)
        if max(orbits[each[i]][1] + orbits[each[i + 1]][1] for i in (0, 2)) <= 1
    ]
    diagonal = {each: f"-1 {kinetic}" for each in pairs if each[:2] == each[2:4]}
    return snt_text(orbits, {(a, a): 0.75 for a in (0, 3)}, diagonal, methods=("10 20", "10 20"))


def test_a_no_core_file_has_its_kinetic_energy_scaled():
    [state] = states_of(*files(no_core_text(0.1)), *nucleons(2, 2), "--max-excitation", 1)
    assert state["energy"] == pytest.approx(4 * 0.75 * 20 * 3 / 4 + 6 * (-1 + 0.1 * 20 / 4))


def without_last_line(text):
    return text[: text.rindex("\n", 0, -1) + 1]


BOTH_T = int_text(
    {(*key[:5], int(key[0] // 2 == key[1] // 2 or key[4] % 2)): v for key, v in XPN.items()}, PN_HEADER
)
REFUSED = [
    (without_last_line(SNT), None, [], f"ends at line {SNT.count(chr(10)) - 1}, before two-body element"),
    (without_last_line(ISO), SPS, [], f"before two-body element {len(ISOSPIN)} of"),
    (SNT + "1 1 1 1 0 1.0\n", None, [], "more two-body elements"),
    (ISO + "1 1 1 1 0 1 1.0\n", SPS, [], "more two-body elements"),
    (SNT.replace("2 2 -0.5", "1 1 -0.5"), None, [], "line 9: this one-body element is listed twice"),
    (SNT.replace("2 2 -0.5", "1 2 -0.5"), None, [], "must keep l, j"),
    (SNT.replace("2 2 -0.5", "2 2 nan"), None, [], "line 9: 'nan'"),
    (SNT.replace("2 2 -0.5", "2 2 -O.5"), None, [], "'-O.5' is not a number"),
    (SNT.replace("\n1 1 1 1 0 ", "\n1 1 1 1 1 "), None, [], "cannot couple to J = 1"),
    (SNT.replace("\n1 1 1 1 0 ", "\n1 1 3 3 0 "), None, [], "changes the charge"),
    (SNT.replace("1 0 2 3 -1", "1 0 1 3 -1"), None, [], "changes the parity"),
    (SNT.replace("1 0 2 3 -1", "1 0 2 1.5 -1"), None, [], "does not go with l = 2"),
    ("", None, [], "before the numbers of orbits"),
    (ISO, "iso\n2\n1 0 0.5 2\n0 2 1.5 2\n", [], "belong together"),
    (ISO, SPS.replace("\n2\n", "\n3\n") + "0 2 2.5 2\n", [], "belong together"),
    (ISO, SPS.replace("iso\n", ""), [], "starts with iso"),
    (int_text(ISOSPIN, "-{count} 1.25 -0.5"), SPS, [], "--mass-scaling"),
    (repeating_last(ISO, len(ISOSPIN)), SPS, [], "--duplicates"),
    (BOTH_T, SPS, [], "--form"),
    (int_text({(0, 0, 0, 0, 0, 1): 1.0}, "1 0 0"), "iso\n2\n0 1 1.5 1\n0 2 2.5 2\n", [], "--lawson"),
    (no_core_text(), None, [], "Give --max-excitation"),
    (no_core_text(), None, ["--max-excitation", 0, *nucleons(3, 3)], "the no-core file stops at 1"),
    (no_core_text(), None, ["--max-excitation", 2], "needs proton orbits up to 2n + l = 2"),
]


@pytest.mark.parametrize(("interaction", "orbits", "options", "words"), REFUSED, ids=itertools.count())
def test_a_file_that_is_wrong_or_ambiguous_is_refused(interaction, orbits, options, words):
    nucleus = [] if "--protons" in options else NUCLEUS
    assert_refused(run("ci", *files(interaction, orbits), *nucleus, *options, "--dry-run"), words)


def test_a_file_named_as_a_part_needs_its_form_stated(expected):
    options = [*files(ISO, SPS, "force.pp.int"), *NUCLEUS]
    assert_refused(run("ci", *options, ranks=3), "--form")
    assert column(states_of(*options, "--form", "iso"), "energy") == pytest.approx(expected, abs=1e-9)
