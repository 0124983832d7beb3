# shellcheck shell=bash
# Running Arm programs under qemu, with Debian's arm64 PoCL.
# shellcheck source=scripts/platforms.d/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

arm_root=$cache/arm-root

# A private apt state keeps arm64 out of the machine's own package database.
unpack_arm_packages() {
    local apt=$1/apt package
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    touch "$apt/status"
    local options=(
        -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$apt" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt"
    )
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends "${@:2}"
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -r "$apt"
}

install_qemu() {
    apt_install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    install_once "$arm_root" "Debian's arm64 PoCL" unpack_arm_packages pocl-opencl-icd ocl-icd-libopencl1
    on_arm true || fail "running Arm programs needs user namespaces, and Linux 6.7 or later"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
}

# on_arm COMMAND...: QEMU_CPU chooses the processor.
on_arm() {
    QEMU_LD_PREFIX=$arm_root QEMU_CPU=${QEMU_CPU:-cortex-a72} OCL_ICD_VENDORS=$arm_root/etc/OpenCL/vendors \
        unshare --user --map-root-user --mount bash "$parts/arm-namespace.sh" "$arm_root" "$@"
}
