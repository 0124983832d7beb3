# shellcheck shell=bash
# Linking for Windows with no Microsoft SDK, and a Wine that has Intel's Windows CPU driver.
# shellcheck source=scripts/platforms.d/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

libraries=$cache/windows-libraries
driver=$cache/windows-driver
export WINEPREFIX=$cache/wine WINEDEBUG=-all
# explorer.exe keeps cargo.exe's pipes open. Wine's own opencl.dll would reach Linux's drivers.
export WINEDLLOVERRIDES='mscoree,mshtml,explorer.exe,winedbg.exe=;opencl=n'
# Wine spells file names in the locale's encoding.
export LC_ALL=C.UTF-8

windows_path() {
    printf 'Z:%s' "${1//\//\\}"
}

# mingw's import libraries under Microsoft's names, and a msvcrt.lib with our start-up code.
make_libraries() (
    mingw=x86_64-w64-mingw32 sources=$parts/windows-runtime
    mkdir -p "$1" && cd "$1"
    for name in advapi32 bcrypt dbghelp kernel32 ntdll ole32 oleaut32 shell32 user32 userenv ws2_32; do
        cp "/usr/$mingw/lib/lib$name.a" "$name.lib"
    done
    $mingw-ar rc legacy_stdio_definitions.lib
    $mingw-gcc -O1 -c "$sources/start.c" -o common.o
    $mingw-gcc -O1 -c "$sources/start.c" -o executable.o -DEXECUTABLE
    $mingw-ar x "$($mingw-gcc -print-libgcc-file-name)" _chkstk_ms.o
    # mingw has its own versions of these, so its import library leaves them out.
    printf '%s\n' EXPORTS {ceil,exp,floor,fmod,log,pow,round,trunc}{,f} >math.def
    $mingw-dlltool --input-def math.def --dllname ucrtbase.dll --output-lib math.a
    printf '%s\n' 'create msvcrt.lib' 'addmod common.o, executable.o, _chkstk_ms.o' 'addlib math.a' \
        "addlib /usr/$mingw/lib/libucrtbase.a" save end | $mingw-ar -M
    $mingw-gcc -O1 -shared "$sources/bcryptprimitives.c" -o bcryptprimitives.dll -ladvapi32
)

# Intel publishes the driver, with Khronos's loader, as Python wheels.
unpack_driver() {
    local wheel
    python3 -m pip --version >/dev/null 2>&1 || apt_install python3-pip
    python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --platform win_amd64 --dest "$1/wheels" "${@:2}"
    for wheel in "$1"/wheels/*.whl; do
        python3 -m zipfile --extract "$wheel" "$1/wheels"
    done
    mv "$1"/wheels/*/data/Library/bin/* "$1"
    rm -r "$1/wheels"
}

# Wine's services inherit the pipes of the program that starts them, and never close them.
detached() {
    "$@" </dev/null >>"$cache/wine.log" 2>&1 || fail "$* failed; see $cache/wine.log"
}

make_prefix() {
    detached wine wineboot --init
    wineserver --wait
}

# register_driver FOLDER: makes the driver there the only one, as its installer would.
register_driver() {
    local key='HKLM\SOFTWARE\Khronos\OpenCL\Vendors'
    detached wine reg add "$key" /f
    detached wine reg delete "$key" /f
    detached wine reg add "$key" /v "$(windows_path "$1/intelocl64.dll")" /t REG_DWORD /d 0 /f
}

start_wine() {
    apt_install wine wine64 gcc-mingw-w64-x86-64-win32
    install_once "$libraries" "Windows' import libraries" make_libraries \
        "$(cat "$parts"/windows-runtime/*.c "$parts/wine.sh" | cksum)"
    install_once "$driver" "Intel's Windows driver from PyPI" unpack_driver intel-opencl-rt==2025.3.3 'tbb==2022.3.*'
    install_once "$WINEPREFIX" "a Wine prefix" make_prefix
    # This ends the processes of that prefix, and no others.
    trap 'wineserver --kill || true' EXIT
    wineserver --kill || true
    wineserver --wait
    cp "$libraries/bcryptprimitives.dll" "$driver/OpenCL.dll" "$WINEPREFIX/drive_c/windows/system32/"
    detached wineserver --persistent
    register_driver "$driver"
}

# Has the toolchain on Linux link for Windows.
use_windows_linker() {
    export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=rust-lld LIB=$libraries
}
