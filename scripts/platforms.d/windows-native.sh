# shellcheck shell=bash source-path=SCRIPTDIR
# Builds with Windows' own cargo.exe under Wine, so the build script and its workers run there too.
. "$(dirname "$0")/wine-rust.sh"
. "$parts/expect.sh"
. "$parts/windows-commands.sh"

use_cross_rust
use_host_pocl
start_wine
use_windows_linker
install_windows_rust
older_driver=$cache/windows-driver-older
install_once "$older_driver" "an older version of that driver" unpack_driver intel-opencl-rt==2025.2.1 'tbb==2022.2.*'

# A checkout as Windows users have them: a space and an accent in its path, CRLF, target/ inside.
app="$WINEPREFIX/drive_c/café app"
built=$app/target/debug
command=$built/cargo-clkernel.exe
mkdir -p "$app"
find "$app" -mindepth 1 -maxdepth 1 ! -name target -exec rm -r {} +
rm -rf "$app/target/clkernel"
new_app "$app" "$(windows_path "$root")"
find "$app/kernels" "$app/include" -type f -exec sed -i 's/$/\r/' {} +
mkdir "$app/prebuilt"

cargo_exe() {
    windows_cargo 'C:\café app\target' "$@"
}
# build [STATUS]
build() {
    run "${1:-0}" cargo_exe build --verbose --manifest-path 'C:\café app\Cargo.toml'
}
script_ran() {
    printed "$1" 'Running .*app-[0-9a-f]+.build-script-build'
}

run 0 cargo_exe build --locked --package copy --package cargo-clkernel
run 0 wine "$built/copy.exe"
printed 1 '^copied 1024 floats; loaded embedded binary'
passed 'the copy example'

export CLKERNEL_CACHE=off
build
script_ran 1
gives 'Embedded 42' wine "$built/app.exe"
build
script_ran 0
passed 'a CRLF checkout builds, and with no change the script does not run again'

# Windows finds a header by backslashes and in any letter case.
printf '%s\r\n' '#include "..\..\INCLUDE\Scale.h"' 'enum { FOUR = SCALE };' '#undef SCALE' '#define SCALE (FOUR + 1)' \
    >"$app/kernels/sums/scale.h"
build
gives 'Embedded 52' wine "$built/app.exe"
printf '\r\n#define SCALE 5\r\nconstant int oops = widht;\r\n' >"$app/kernels/sums/scale.h"
build 101
printed 1 '--> kernels/sums/scale\.h:3:21$'
rm "$app/kernels/sums/scale.h"
build
gives 'Embedded 42' wine "$built/app.exe"
passed 'a header that appears is seen, and a typo in it stops the build at its line'

# Intel's driver appends these options, and Windows gives it the variable in any letter case.
opencl_program_compile_options=-cl-opt-disable gives 'Source 42' wine "$built/app.exe"
passed "a driver's variable in lower case keeps the embedded binary from being used"

# As an installer does it: the files are replaced, and keep the times that they were made at.
installed=$WINEPREFIX/drive_c/driver
install_driver() {
    mkdir -p "$installed"
    find "$installed" -mindepth 1 -delete
    find "$1" -type f -exec touch --date 2025-01-01 {} +
    cp --archive --link "$1"/* "$installed"
}
install_driver "$older_driver"
register_driver "$installed"
touch "$app/build.rs"
build
gives 'Embedded 42' wine "$built/app.exe"
install_driver "$driver"
gives 'Source 42' wine "$built/app.exe"
build
script_ran 1
gives 'Embedded 42' wine "$built/app.exe"
build
script_ran 0
passed 'after a driver update the old binary is not used, and the next build makes a new one'

register_driver "$driver"
mkdir -p "$WINEPREFIX/drive_c/windows/inf"
echo >>"$WINEPREFIX/drive_c/windows/inf/setupapi.dev.log"
rm -r "$installed"
build
script_ran 1
echo >>"$WINEPREFIX/drive_c/windows/inf/setupapi.dev.log"
build
script_ran 1
passed "a driver that moves reruns the script, and so does a line in Windows' log of device drivers"

# From here on, every binary in an executable comes from prebuilt/.
mv "$app/kernels"/* "$app/src"
rmdir "$app/kernels"
CLKERNEL_DEVICES=none build
CLKERNEL_DEVICES=none build
script_ran 0
mkdir "$app/kernels"
mv "$app/src"/{common,sums} "$app/kernels"
passed 'with the kernels under src/, the absent kernels/ does not rerun the script'

rmdir "$app/prebuilt"
CLKERNEL_DEVICES=none build
unset CLKERNEL_CACHE
check_cache "$built/app.exe" "$command"
check_capture "$built/app.exe" "$command" "$app/prebuilt"
export CLKERNEL_CACHE=off
CLKERNEL_DEVICES=none build
gives 'Embedded 43' wine "$built/app.exe" 3
passed 'a prebuilt folder that appears is embedded'

# The crate is Strict, so an entry that did not fit its checkout would stop the build.
linux=$work/app
new_app "$linux" "$root"
cp -r "$app/prebuilt" "$linux"
CLKERNEL_DEVICES=none build_app "$linux" "$windows"
gives 'Embedded 42' wine "$linux/app.exe"
passed 'entries captured on Windows fit an LF checkout on Linux'

run 0 cargo build --locked --package cargo-clkernel
linux_command=$CARGO_TARGET_DIR/debug/cargo-clkernel
CLKERNEL_DEVICES=none build_app "$linux" "$host"
run 0 "$linux_command" capture "$linux/app" --out "$work/from-linux"
cp "$work/from-linux"/*.clkernel "$app/prebuilt"
CLKERNEL_DEVICES=none build
run 0 "$linux_command" inspect --json "$built/app.exe"
for entry in "$work/from-linux"/*.clkernel; do
    grep -qF "$(basename "$entry" .clkernel)" "$work/stdout" || unmet "the key of $entry"
done
run 0 "$linux_command" capture "$built/app.exe" --out "$work/from-windows-executable"
gives "$(ls "$work/from-linux")" ls "$work/from-windows-executable"
passed "entries captured on Linux fit the CRLF checkout on Windows, and both systems' executables give the same keys"
