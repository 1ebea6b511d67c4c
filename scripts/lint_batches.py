"""Lists sources for clang-tidy, with their commands. Each holds one part of the project and its tests.

Nearly all of clang-tidy's time goes to the libraries' headers, and so it reads them once for each part.
"""

import json
import shlex
import shutil
import sys
from collections import defaultdict
from pathlib import Path

# Each has a `main`, or defines what another source does too.
ALONE = (
    "benchmarks/",
    "examples/",
    "tests/benchmarks/",
    "tests/support/",
    "tests/miniapps/fmm/released_example.cpp",
    "tests/miniapps/fmm/sum_",
    "tests/miniapps/mg/benchmark_fields.cpp",
    "common/measure/counters_absent.cpp",
    "common/record/shipped.cpp",
    "common/system/simulation_simgrid.cpp",
    "common/system/gpu_absent.cpp",
)
# Without CUDA's headers, these are only checked for their format.
FOR_CUDA = (
    "common/gpu/cuda_",
    "miniapps/fft/cuda/complex_by_cufft.cpp",
    "miniapps/fmm/cuda/products_by_cublas.cpp",
    "benchmarks/cufft_peer.cpp",
)
KERNELS = "gpu_kernels"


def batch_of(source: str) -> str:
    if source.endswith(".cu") or source == "tests/gpu/emulation_test.cpp":
        return KERNELS
    if source.startswith(FOR_CUDA):
        return "for_cuda"
    if source.startswith(ALONE):
        return source.removesuffix(".cpp").replace("/", "-")
    return Path(source.removeprefix("tests/").removeprefix("miniapps/")).parts[0]


def words_of_batch(name: str, words: list[str]) -> list[str] | None:
    """The GPU's kernels are read as their emulation."""
    if name == KERNELS:
        return [*(word for word in words if "ROOFBEAM_TARGET" not in word), "-DROOFBEAM_EMULATES_GPU"]
    if name != "for_cuda":
        return words
    nvcc = shutil.which("nvcc")
    return [*words, f"-isystem{Path(nvcc).resolve().parent.parent / 'include'}"] if nvcc else None


def compiler_words(build: Path) -> list[str]:
    """Every include folder and definition of the build, with the kernels as for AVX2."""
    options: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        options |= dict.fromkeys(word for word in words if word.startswith(("-I", "-isystem", "-D", "-std")))
    kept = [word for word in options if not word.startswith("-DROOFBEAM_TARGET") or word.endswith("AVX2")]
    kept = [word.replace("HAS_CUDA=0", "HAS_CUDA=1") for word in kept]
    return ["c++", "-fopenmp", "-Wno-psabi", *kept]


def main() -> None:
    build, folder, *sources = sys.argv[1:]
    batches = defaultdict(list)
    for source in sources:
        batches[batch_of(source)].append(source)
    entries = []
    # The longest first, so that the last to finish is short.
    for name, members in sorted(batches.items(), key=lambda batch: -len(batch[1])):
        if not (words := words_of_batch(name, compiler_words(Path(build)))):
            continue
        path = Path(folder, f"{name}.cxx").resolve()
        path.write_text("".join(f'#include "{member}"\n' for member in members))
        entries.append(
            {"directory": str(Path.cwd()), "file": str(path), "arguments": [*words, "-c", str(path)]}
        )
    Path(folder, "compile_commands.json").write_text(json.dumps(entries))
    print(*(entry["file"] for entry in entries), sep="\n")


if __name__ == "__main__":
    main()
