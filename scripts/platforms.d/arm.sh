# shellcheck shell=bash source-path=SCRIPTDIR
# Cross-compiles for Arm Linux, then captures and runs under qemu on Debian's arm64 PoCL.
. "$(dirname "$0")/qemu.sh"
. "$parts/expect.sh"

use_cross_rust
use_host_pocl
install_qemu
command=$CARGO_TARGET_DIR/$arm/debug/cargo-clkernel
export CLKERNEL_CACHE=off

run 0 cargo build --locked --target "$arm" --package cargo-clkernel
app=$work/app
new_app "$app" "$root"
build_app "$app" "$arm"
gives 'Source 42' on_arm "$app/app"
passed 'a cross-compiled executable builds its source'

run 0 on_arm "$command" capture "$app/app" --out "$app/prebuilt"
holds_entries 1 "$app/prebuilt"
build_app "$app" "$arm"
POCL_CACHE_DIR=$work/pocl-empty gives 'Embedded 42' on_arm "$app/app"
passed 'an entry captured on Arm is embedded by the next cross-compile, and loads'

QEMU_CPU=neoverse-n1 gives 'Source 42' on_arm "$app/app"
passed 'a processor with another instruction set does not get that entry'
