# Sourced by the other scripts. It installs only what is missing, so where a cluster's modules provide
# everything it needs neither root nor a network.

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"

# Installs Debian packages, or fails if that cannot be done here.
apt_install() {
  local as_root=()
  command -v apt-get >/dev/null || return 1
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || return 1
    if [ -t 0 ]; then as_root=(sudo); else as_root=(sudo -n); fi
    "${as_root[@]}" true 2>/dev/null || return 1
  fi
  echo "Installing $*"
  # One unreachable source fails the update, but need not fail the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# require_programs PROGRAM:PACKAGE...
require_programs() {
  local programs=() packages=() pair
  for pair in "$@"; do
    command -v "${pair%:*}" >/dev/null || { programs+=("${pair%:*}"); packages+=("${pair##*:}"); }
  done
  [ ${#packages[@]} = 0 ] || apt_install "${packages[@]}" || {
    echo "Missing: ${programs[*]}. Load their modules, or on Debian and Ubuntu run: apt-get install ${packages[*]}" >&2
    exit 1
  }
}

# set_up_python [EXTRA...]
set_up_python() {
  local complaint
  complaint=$(scripts/setup-python .venv "$@" 2>&1 >&3) && return
  case $complaint in
    *"Python 3.11"*) apt_install python3.11-venv ;;
    *python3-venv*) apt_install python3-venv ca-certificates ;;
    *) false ;;
  esac || { echo "$complaint" >&2; exit 1; }
  scripts/setup-python .venv "$@"
} 3>&1

# cached FOLDER VARIABLE
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# configure FOLDER CMAKE_ARGUMENT...
configure() {
  local folder=$1 log generator packages=() failed=
  shift
  log=$(cmake "$@" -B "$folder" 2>&1) || failed=yes
  [ ! -f "$folder/missing-packages.txt" ] || read -ra packages <"$folder/missing-packages.txt"
  if [ ${#packages[@]} != 0 ] && apt_install "${packages[@]}"; then
    # What CMake cached of its failed searches would outlive the installation.
    generator=$(cached "$folder" CMAKE_GENERATOR)
    rm "$folder/CMakeCache.txt"
    failed=
    log=$(cmake "$@" -G "$generator" -B "$folder" 2>&1) || failed=yes
  fi
  [ -z "$failed" ] || { echo "$log" >&2; exit 1; }
}

# build FOLDER [TARGET...]
build() {
  local jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}
  echo "Building $1"
  # At most 16 at a time, out of regard for a shared login node.
  cmake --build "$1" --parallel $((jobs < 16 ? jobs : 16)) ${2:+--target "${@:2}"} | sed -un '/Built target\|Building\|Linking/!p'
}

# Points the Python tests and benchmarks at a build's programs and its MPI launcher.
use_build() {
  export ROOFBEAM_BIN=$root/$1/bin
  ROOFBEAM_MPIRUN=$(cached "$1" MPIEXEC_EXECUTABLE)
  export ROOFBEAM_MPIRUN
}

# Where CUDA's installer puts it, without adding it to the PATH.
PATH=$PATH:/usr/local/cuda/bin

compiler=${CXX:-c++}
require_programs "${compiler%% *}:g++" cmake:cmake make:make pkg-config:pkg-config python3:python3
