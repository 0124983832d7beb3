# shellcheck shell=bash source-path=SCRIPTDIR
# Compiles and links for macOS. Nothing here can run the result.
. "$(dirname "$0")/expect.sh"

use_cross_rust

# Apple's SDK is not at hand, so its libraries are empty, and their symbols are left to the loader.
stubs=$cache/macos-stubs
mkdir -p "$stubs"
for name in System c iconv m; do
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [arm64-macos]' \
        "install-name: /usr/lib/lib$name.dylib" '...' >"$stubs/lib$name.tbd"
done
export CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=rust-lld
export CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS="-Lnative=$stubs -Clink-args=-undefined -Clink-args=dynamic_lookup"
export CLKERNEL_DEVICES=none

run 0 cargo build --locked --target "$macos" --package clkernel-build --package cargo-clkernel --package copy
for name in cargo-clkernel copy; do
    gives ' cf fa ed fe 0c 00 00 01' od --address-radix n --format x1 --read-bytes 8 "$CARGO_TARGET_DIR/$macos/debug/$name"
done
passed 'the libraries compile, and the command and the copy example link as arm64 Mach-O executables'

run 0 cargo run --locked --package cargo-clkernel -- inspect "$CARGO_TARGET_DIR/$macos/debug/copy"
printed 1 '^copy +copy\.cl .*source'
passed 'the command on Linux finds the program in that executable'
