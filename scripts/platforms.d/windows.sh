# shellcheck shell=bash source-path=SCRIPTDIR
# Cross-compiles for Windows, and runs the result under Wine on Intel's Windows driver.
. "$(dirname "$0")/wine.sh"
. "$parts/expect.sh"
. "$parts/windows-commands.sh"

use_cross_rust
use_host_pocl
start_wine
use_windows_linker
built=$CARGO_TARGET_DIR/$windows/debug
command=$built/cargo-clkernel.exe

run 0 cargo build --locked --target "$windows" --package copy --package cargo-clkernel
CLKERNEL_CACHE=off run 0 wine "$built/copy.exe"
printed 1 '^copied 1024 floats; built from source'
passed 'the copy example'

app=$work/app
new_app "$app" "$root"
build_app "$app" "$windows"
run 0 wine "$command" inspect --json "$(windows_path "$app/app.exe")"
printed 0 'Portable Computing Language|PoCL'
passed "a cross-compile embeds nothing for the build machine's processor"

check_cache "$app/app.exe" "$command"
check_capture "$app/app.exe" "$command" "$app/prebuilt"
build_app "$app" "$windows"
gives 'Embedded 42' wine "$app/app.exe"
gives 'Embedded 43' wine "$app/app.exe" 3
passed 'the next cross-compile embeds those entries, and they load'

mv "$app/prebuilt" "$work/merged"
CLKERNEL_PREBUILT_DIR=$work/merged build_app "$app" "$windows"
gives 'Embedded 42' wine "$app/app.exe"
passed 'so does one that gets them from CLKERNEL_PREBUILT_DIR, as in docs/ci.md'

register_driver "$work/nowhere"
run 3 wine "$command" devices
printed 1 'nowhere.intelocl64\.dll'
passed 'with a driver that does not load, the command names it and exits with 3'
register_driver "$driver"

CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=wine \
    run 0 cargo test --locked --target "$windows" --package clkernel-core --lib
passed "core's unit tests: $(grep -oE '[1-9][0-9]* passed' "$work/stdout")"
