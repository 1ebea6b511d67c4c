"""The demonstration study, cut to this machine."""

from roofbeam.launcher import local_cores

MOST_CORES = 8


def demo_study() -> str:
    cores = min(local_cores(), MOST_CORES)
    counts = [count for count in (1, 2, 4, 8) if count <= cores]
    sizes = [64, 96, 128, 160, 192, 256]
    return f"""\
# Edit this study and run it with: roofbeam sweep study.toml -o DIR

[[series]]
app = "fft"
scaling = "strong"
ranks = {counts}
options = {{ size = {sizes}, repeat = 21 }}

[[series]]
app = "fft"
scaling = "strong"
threads = {counts}
options = {{ size = {sizes}, repeat = 21 }}

[[series]]
app = "fft"
scaling = "weak"
ranks = {counts}
options = {{ size = 144, repeat = 21 }}
"""
