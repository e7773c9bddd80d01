# Finding and installing prerequisites, and building. Sourced by the scripts and by .ci/run.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build
venv=$build/venv
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}
missing=()

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

has_program() { command -v "$1" >/dev/null; }

has_gpu() { [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]; }

# Programs and headers are probed, not packages, since they may have come from anywhere.

# need_program <program> <Debian package>
need_program() { has_program "$1" || missing+=("$2"); }

# need_header <header> <Debian package>
need_header() {
  local prefix prefixes folders=()
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do folders+=("-I$prefix/include"); done
  "${CXX:-c++}" "${folders[@]}" -E -x c++ - <<<"#include <$1>" &>/dev/null || missing+=("$2")
}

# need_module <Python module> <Debian package>
need_module() {
  python3 -c "import $1" 2>/dev/null || /usr/bin/python3 -c "import $1" 2>/dev/null || missing+=("$2")
}

need_libclang() {
  compgen -G '/usr/lib/llvm-*/include/clang-c/Index.h' >/dev/null || need_header clang-c/Index.h libclang-dev
}

need_mpi() {
  need_program mpiexec openmpi-bin
  # Debian's openmpi-bin has the compiler's wrapper, but not the headers.
  mpicxx -E -x c++ - <<<'#include <mpi.h>' &>/dev/null || missing+=(libopenmpi-dev)
}

# Installs what the need_ functions did not find.
install_missing() {
  ((${#missing[@]} > 0)) || return 0
  local by_hand="Install these Debian packages, or your system's equivalents: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  has_program apt-get || die "$by_hand"
  if ((EUID != 0)); then
    has_program sudo || die "there is no sudo. $by_hand"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing with apt: ${missing[*]}"
  "${apt[@]}" update >&2 || say "Some package lists could not be updated"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 || die "apt failed. $by_hand"
  missing=()
  hash -r
}

# pip_install <requirement>...: into a virtual environment under build/, which joins the PATH.
pip_install() {
  if [[ ! -x $venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
    install_missing
    python3 -m venv "$venv"
  fi
  if ! "$venv/bin/pip" install --no-index "$@" &>/dev/null; then
    say "Installing with pip, in $venv: $*"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  fi
  PATH=$venv/bin:$PATH
}

# Installs what is missing, a compiler and a recent CMake included.
prepare_to_build() {
  need_program "${CXX:-c++}" g++
  need_program cmake cmake
  need_header nlohmann/json.hpp nlohmann-json3-dev
  has_program make || need_program ninja ninja-build
  install_missing
  local version
  read -r _ _ version < <(cmake --version)
  printf '%s\n' 3.24 "$version" | sort --version-sort --check=quiet || pip_install 'cmake>=3.24'
  # These count only for a folder that has not been configured yet. With no GPU to run the kernels,
  # one architecture will do, and this one's PTX suits them all.
  has_gpu || export CUDAARCHS=${CUDAARCHS:-75}
  if has_program ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
}

# configure <preset> [<CMake option>...]
configure() { cmake -S "$root" --preset "$@" >&2; }

# build_targets <folder> <target>...
build_targets() { cmake --build "$1" --parallel "$cores" --target "${@:2}" >&2; }
