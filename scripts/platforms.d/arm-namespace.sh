# shellcheck shell=bash
# arm-namespace.sh ROOT COMMAND...: runs the command where Arm programs start like any other, as
# workers and PoCL's linker must. It is for a private namespace, so the machine is not changed.
set -euo pipefail

# The first 20 bytes of a 64-bit little-endian ELF file for AArch64, with or without a fixed address.
padding='\x00\x00\x00\x00\x00\x00\x00\x00\x00'
header='\x7fELF\x02\x01\x01'$padding'\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff'$padding'\xfe\xff\xff\xff'
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf ':aarch64:M::%s:%s:%s:' "$header" "$mask" "$(command -v qemu-aarch64)" >/proc/sys/fs/binfmt_misc/register

# PoCL looks for its headers and libraries at absolute paths.
mount -t overlay none -o "lowerdir=/usr/lib:$1/usr/lib:$1/lib" /usr/lib
mount -t overlay none -o "lowerdir=$1/usr/share:/usr/share" /usr/share
exec "${@:2}"
