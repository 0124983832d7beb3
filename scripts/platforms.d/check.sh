# shellcheck shell=bash
# Type-checks the four published crates for each target, and with the oldest supported Rust.
# shellcheck source=scripts/platforms.d/tools.sh
. "$(dirname "$0")/tools.sh"

# A warning for one target alone is code that the other systems' lints never see.
check() {
    echo "cargo check --target $1, with $(rustc --version | cut -d' ' -f1,2)"
    local output
    output=$(cargo check --quiet --locked "${@:2}" 2>&1) || fail "it does not compile:"$'\n'"$output"
    ! grep -q '^warning' <<<"$output" || fail "it has warnings:"$'\n'"$output"
}

use_cross_rust
for target in "$windows" "$arm" "$macos"; do
    check "$target" --target "$target"
done

oldest=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
[ -n "$oldest" ] || fail "Cargo.toml has no rust-version"
use_rust "$oldest"
check "$host"
