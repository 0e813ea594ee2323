# Sourced by the other scripts: a scratch folder, one compiler cache for a whole run, and helpers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! command -v ccache >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  apt-get update -qq && apt-get install -y -qq ccache || echo "Without ccache, every build compiles anew."
fi
if command -v ccache >/dev/null; then
  # Keyed on the preprocessed text alone, each level is compiled once for all the builds.
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR="${CCACHE_DIR:-$scratch/ccache}"
  export CCACHE_NODIRECT=1 CCACHE_NOHASHDIR=1 CCACHE_PREFIX_CPP="$PWD/.ci/without-paths"
  export CXX="${CXX:-c++}"  # The key holds the compiler's name, and pip and CMake choose different ones.
fi

# new_environment VERSION FOLDER: a virtual environment, of a Python from the path, pyenv or conda-forge.
new_environment() {
  local python="python$1"
  if ! PYENV_VERSION=$1 "$python" -c '' 2>/dev/null; then
    local prefix="$scratch/$python"
    [ -d "$prefix" ] || micromamba create --quiet --yes -p "$prefix" -c conda-forge "python=$1"
    python="$prefix/bin/python"
  fi
  PYENV_VERSION=$1 "$python" -m venv "$2"
}

# The folder of the pinned Eigen's CMake files, in the active environment.
eigen_dir() {
  python -c 'import sysconfig; print(sysconfig.get_path("purelib") + "/cmeel.prefix/share/eigen3/cmake")'
}

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }
