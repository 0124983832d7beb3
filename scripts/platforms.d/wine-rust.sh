# shellcheck shell=bash
# Windows' own cargo.exe and rustc.exe, under Wine.
# shellcheck source=scripts/platforms.d/wine.sh
. "$(dirname "${BASH_SOURCE[0]}")/wine.sh"

toolchain=$cache/windows-rust-$cross_rust
cargo_home=$WINEPREFIX/drive_c/cargo

# cargo.exe works offline, from crates that Linux's cargo fetches.
install_windows_rust() {
    install_once "$toolchain" "Rust $cross_rust for Windows from conda-forge" \
        from_conda_forge win-64 --no-deps "rust=$cross_rust" "rust-std-$windows=$cross_rust"
    cargo vendor --quiet --locked "$cargo_home/vendor" >/dev/null
    cat >"$cargo_home/config.toml" <<END
source.crates-io.replace-with = "vendored"
source.vendored.directory = 'C:\\cargo\\vendor'
target.$windows.linker = "rust-lld"
net.offline = true
END
}

# windows_cargo TARGET_FOLDER ARGUMENT...
windows_cargo() {
    CARGO_HOME='C:\cargo' CARGO_TARGET_DIR=$1 LIB=$(windows_path "$libraries") \
        WINEPATH=$(windows_path "$toolchain/Library/bin") wine "$toolchain/Library/bin/cargo.exe" "${@:2}"
}
