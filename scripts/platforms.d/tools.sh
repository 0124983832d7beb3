# shellcheck shell=bash
# Where things are kept, and how they are installed. Every part starts with this file.
set -euo pipefail

parts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$parts/../.." && pwd)
cache=$(realpath -m "${CLKERNEL_TEST_PLATFORMS:-${XDG_CACHE_HOME:-$HOME/.cache}/clkernel-platforms}")
mkdir -p "$cache"
cd "$root"

# A target's standard library must be the compiler's own version, and conda-forge has this one
# for every target.
cross_rust=1.93.1
host=x86_64-unknown-linux-gnu
windows=x86_64-pc-windows-msvc
arm=aarch64-unknown-linux-gnu
macos=aarch64-apple-darwin

# The caller's settings would change what is asserted.
unset "${!CLKERNEL_@}" "${!OCL_ICD_@}" "${!OPENCL_@}" "${!POCL_@}" RUSTC RUSTDOC RUSTFLAGS CARGO_BUILD_TARGET
export CARGO_PROFILE_DEV_DEBUG=0 CARGO_INCREMENTAL=0 CARGO_TERM_COLOR=never

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

[ "$(uname -sm)" = "Linux x86_64" ] || fail "this script needs x86-64 Linux"

apt_install() {
    command -v apt-get >/dev/null || fail "this script needs Debian 12, for: $*"
    local package missing=() sudo=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}"
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# install_once FOLDER WHAT COMMAND...: has the command fill a new FOLDER, its first argument.
# What an interrupted run left, or a run with other arguments, is made again.
install_once() {
    local folder=$1 what=$2 command=$3
    shift 3
    [ "$(cat "$folder.done" 2>/dev/null)" != "$command $*" ] || [ ! -d "$folder" ] || return 0
    echo "Installing $what into $folder"
    rm -rf "$folder" "$folder.done"
    "$command" "$folder" "$@"
    echo "$command $*" >"$folder.done"
}

# from_conda_forge FOLDER PLATFORM ARGUMENT...
from_conda_forge() {
    local tool
    tool=$(command -v micromamba || command -v conda) ||
        fail "conda-forge needs micromamba or conda on the PATH; see https://mamba.readthedocs.io"
    CONDA_SUBDIR=$2 "$tool" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:3}"
}

# use_rust VERSION TARGET...: puts that toolchain first on the PATH, with a target folder of its own.
use_rust() {
    local version=$1 target packages=("rust=$1")
    for target in "$host" "${@:2}"; do
        packages+=("rust-std-$target=$version")
    done
    command -v cc >/dev/null || apt_install build-essential
    install_once "$cache/rust-$version" "Rust $version from conda-forge" \
        from_conda_forge linux-64 --no-deps "${packages[@]}"
    export PATH=$cache/rust-$version/bin:$PATH CARGO_TARGET_DIR=$cache/target-$version
}

use_cross_rust() {
    use_rust "$cross_rust" "$windows" "$arm" "$macos"
}
