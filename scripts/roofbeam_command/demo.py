"""The demonstration study, cut to this machine."""

from roofbeam_command.launchers.mpirun import local_cores
from roofbeam_command.programs import installed_program

# Sizes, and enough repeats that a run outlasts a brief disturbance. The smaller sizes have less than four
# times each other's work, so that no run is predicted "from smaller runs alone" by a single size.
STRONG = {
    "fft": [([96, 120, 144], 51), ([216, 256], 15)],
    "mg": [([64, 80, 96], 21), ([160, 192], 7)],
    "fmm": [([40_000, 60_000, 80_000, 140_000], 7), ([320_000], 3)],
}
WEAK = {"fft": (144, 31), "mg": (96, 9), "fmm": (60_000, 7)}
ON_A_GPU = {
    "fft": "size = [160, 192, 224, 256, 320, 384, 448, 512]",
    "mg": "size = [160, 192, 224, 256, 320, 384, 448, 512]",
    "fmm": f"particles = {[250_000 << doublings for doublings in range(6)]}",
    "ci": 'space = "pf", protons = [3, 4, 5], neutrons = [4, 5, 6], states = 0',
}
HEADING = "# Edit this study and run it with: roofbeam sweep study.toml -o DIR\n"


def series(app: str, layout: str, options: str) -> str:
    return f'\n[[series]]\napp = "{app}"\n{layout}\noptions = {{ {options} }}\n'


def demo_study() -> str:
    counts = [count for count in (1, 2, 4, 8) if count <= local_cores()]
    on_ranks, on_threads = f"ranks = {counts}", f"threads = {counts}"
    text = HEADING
    for app, groups in STRONG.items():
        size = (installed_program(app).about or {})["grows"]
        for sizes, repeat in groups:
            for layout in (on_ranks, on_threads):
                text += series(app, layout, f"{size} = {sizes}, repeat = {repeat}")
        share, repeat = WEAK[app]
        text += series(app, f'scaling = "weak"\n{on_ranks}', f"{size} = {share}, repeat = {repeat}")
    if (most := counts[-1]) > 1:
        text += "\n# Large runs have several columns of ranks, and cannot fuse their passes along z and y."
        options = f'size = [96, 144, 216], grid = "{most // 2},2", repeat = 21'
        text += series("fft", f'label = "pencils"\nranks = {most}', options)
    for layout in (on_ranks, on_threads):
        text += series(
            "combi", layout, 'lmin = "4,4,4", lmax = ["7,7,7", "8,8,8", "9,9,9", "10,10,10"], repeat = 15'
        )
        text += series(
            "ci", layout, 'space = "pf", protons = 3, neutrons = [3, 4, 5], states = 0, repeat = 9'
        )
    text += "\n# Time steppings and searches, from which whole runs are predicted."
    for layout in (on_ranks, on_threads):
        options = 'task = "advection", steps = 100, lmin = "3,3,3", lmax = ["5,5,5", "6,6,6", "7,7,7"]'
        text += series("combi", layout, options)
        text += series(
            "ci", layout, 'space = "pf", protons = 2, neutrons = [3, 4, 5], states = 1, repeat = 9'
        )
    return text


def gpu_demo_study() -> str:
    return HEADING + "".join(
        series(app, "ranks = 1", f'device = "cuda", {sizes}, repeat = 15') for app, sizes in ON_A_GPU.items()
    )
