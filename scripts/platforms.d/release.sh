# shellcheck shell=bash source-path=SCRIPTDIR
# What a release needs besides working code. Nothing is uploaded.
. "$(dirname "$0")/expect.sh"

linters=$cache/linters
install_once "$linters" "actionlint from conda-forge" from_conda_forge linux-64 actionlint shellcheck
export PATH=$PATH:$linters/bin

# shellcheck disable=SC2016
sed -n '/^```yaml$/,/^```$/{/^```/!p}' docs/ci.md >"$work/workflow.yml"
run 0 actionlint "$work/workflow.yml"
passed 'actionlint accepts the workflow in docs/ci.md'

use_cross_rust
# cargo takes a version in its temporary registry for unchanging, and would build the other three
# crates against the copy of core that the last dry run unpacked.
rm -rf "${CARGO_HOME:-$HOME/.cargo}"/registry/src/-*/clkernel-core-*
run 0 cargo clean --package clkernel-core
run 0 cargo publish --dry-run --workspace --locked --allow-dirty
printed 4 'aborting upload due to dry run'
printed 4 '^warning'
passed 'cargo publish --dry-run packages and builds the four crates, with no warning about them'
