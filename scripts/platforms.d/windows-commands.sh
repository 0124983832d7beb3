# shellcheck shell=bash disable=SC2154
# What is asked of Windows executables, whichever system built them.

# check_cache APP COMMAND: APP holds no binary.
check_cache() {
    local app=$1 command=$2 folder entry pids=() index
    folder=$(winepath --unix "$(wine cmd /c 'echo %LOCALAPPDATA%' | tr -d '\r')")/clkernel
    rm -rf "$folder"
    gives 'Source 42' wine "$app"
    gives 'Cache 42' wine "$app"
    run 0 wine "$command" cache list
    printed 1 'sums/answer\.cl'
    passed 'the cache in %LOCALAPPDATA% is written, read and listed'

    entry=$(grep -rlF sums/answer.cl "$folder")
    truncate --size -100 "$entry"
    gives 'Source 42' wine "$app"
    gives 'Cache 42' wine "$app"
    passed 'a damaged cache entry is replaced'

    run 0 wine "$command" cache clear
    [ ! -e "$entry" ] || unmet "no $entry"
    for index in 0 1 2; do
        wine "$app" </dev/null >"$work/racer-$index" 2>&1 &
        pids+=($!)
    done
    for index in 0 1 2; do
        wait "${pids[index]}" || true
        run 0 cat "$work/racer-$index"
        printed 1 '^(Source|Cache) 42$'
    done
    gives 'Cache 42' wine "$app"
    run 0 wine "$command" cache clear
    passed 'the cache is cleared, and three processes fill it at once'
}

# check_capture APP COMMAND FOLDER: leaves two entries in FOLDER, for OFFSET 2 and 3.
check_capture() {
    local app command=$2 out
    app=$(windows_path "$1") out=$(windows_path "$3")
    run 0 wine "$command" devices
    printed 1 'Intel\(R\) OpenCL'
    run 0 wine "$command" capture "$app" --out "$out"
    holds_entries 1 "$3"
    gives 'Source 43' wine "$1" 3
    run 0 wine "$command" cache clear
    run 0 wine "$command" record "$app" --out "$out" -- 3
    holds_entries 2 "$3"
    passed 'devices, capture and record'
}
