# shellcheck shell=bash
# Assertions, and the small crate that they are made on. The first that fails ends the part.
# shellcheck source=scripts/platforms.d/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

work=$cache/work/$(basename "$0" .sh)
rm -rf "$work"
mkdir -p "$work"

# run STATUS COMMAND...: it exits with that status. Its output is left in $work/{stdout,stderr}.
run() {
    local status=0
    "${@:2}" </dev/null >"$work/stdout" 2>"$work/stderr" || status=$?
    last_command=${*:2}
    [ "$status" = "$1" ] || unmet "exit status $1, not $status"
}

unmet() {
    fail "expected $1, from: $last_command"$'\n'"$(tail -n 60 "$work/stdout" "$work/stderr")"
}

# printed COUNT PATTERN: that many lines of the last command's output match.
printed() {
    [ "$(cat "$work/stdout" "$work/stderr" | grep -cE -- "$2")" = "$1" ] || unmet "$1 line(s) like '$2'"
}

# gives OUTPUT COMMAND...: it succeeds, and that is all of its standard output.
gives() {
    run 0 "${@:2}"
    [ "$(cat "$work/stdout")" = "$1" ] || unmet "'$1'"
}

# holds_entries COUNT FOLDER
holds_entries() {
    [ "$(find "$2" -name '*.clkernel' | wc -l)" = "$1" ] || unmet "$1 entries in $2"
}

passed() {
    echo "ok: $1"
}

# new_app FOLDER CHECKOUT: a copy of the small crate, which finds clkernel at the path CHECKOUT.
new_app() {
    mkdir -p "$1"
    cp -r "$parts/app/." "$root/Cargo.lock" "$1"
    cat >"$1/Cargo.toml" <<END
[package]
name = "app"
edition = "2024"

[dependencies]
clkernel-runtime.path = '$2/clkernel-runtime'

[build-dependencies]
clkernel-build.path = '$2/clkernel-build'

[workspace]
END
}

# build_app FOLDER TARGET: builds it on Linux, and leaves the executable in FOLDER.
build_app() {
    local name=app flags=(--target "$2") out=$CARGO_TARGET_DIR/$2
    [ "$2" != "$windows" ] || name=app.exe
    [ "$2" != "$host" ] || flags=() out=$CARGO_TARGET_DIR
    run 0 cargo build --manifest-path "$1/Cargo.toml" "${flags[@]}"
    cp "$out/debug/$name" "$1"
}

# Linux programs get Debian's PoCL as their only driver.
use_host_pocl() {
    apt_install pocl-opencl-icd ocl-icd-libopencl1
    mkdir "$work/vendors"
    cp /etc/OpenCL/vendors/pocl.icd "$work/vendors"
    export OCL_ICD_VENDORS=$work/vendors POCL_CACHE_DIR=$work/pocl
}
