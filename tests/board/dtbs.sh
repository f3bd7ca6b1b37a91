# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The boards of Debian's Linux 6.12, compiled without the rest of the kernel.

# shellcheck source=tests/lab/lab.sh
. "$ROOT/tests/lab/lab.sh"

DTS_CACHE=$CACHE/dts/6.12

unpack_dts() {
	apt_unpack bookworm "$1/package" linux-source-6.12
	tar -C "$1" --strip-components=1 --wildcards -xf "$1"/package/usr/src/linux-source-6.12.tar.xz \
		'*/arch/arm/boot/dts' '*/arch/arm64/boot/dts' '*/include/dt-bindings' \
		'*/include/uapi/linux/input-event-codes.h' '*/scripts/dtc/include-prefixes'
	mv "$1/package/.packages" "$1/version"
	rm -r "$1/package"
}

provide_dts() {
	cached "$DTS_CACHE" unpack_dts
}

# compile_board ARCH/VENDOR/NAME DTB [DTC OPTION]...
compile_board() {
	local source=$DTS_CACHE/arch/${1%%/*}/boot/dts/${1#*/}.dts
	local prefixes=$DTS_CACHE/scripts/dtc/include-prefixes

	cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp -I "$prefixes" "$source" |
		dtc -q -i "${source%/*}" -i "$prefixes" -O dtb -o "$2.new" "${@:3}" - &&
		mv "$2.new" "$2"
}
