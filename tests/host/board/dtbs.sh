# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The boards of Debian's Linux 6.12, compiled without the rest of the kernel.

# shellcheck source=tests/lab/lab.sh
. "$ROOT/tests/lab/lab.sh"

DTS_CACHE=$CACHE/dts/linux-6.12

unpack_dts() {
	local parts=(arch/{arm,arm64,riscv}/boot/dts include/dt-bindings scripts/dtc Makefile
		include/uapi/linux/input-event-codes.h drivers/irqchip/exynos-combiner.c)

	apt_unpack bookworm "$1/package" linux-source-6.12
	tar -C "$1" --strip-components=1 -xf "$1"/package/usr/src/linux-source-6.12.tar.xz \
		"${parts[@]/#/linux-source-6.12/}"
	mv "$1/package/.packages" "$1/version"
	rm -r "$1/package"
}

provide_dts() {
	cached "$DTS_CACHE" unpack_dts
}

build_kernel_dtc() {
	local source=$DTS_CACHE/scripts/dtc

	bison -d -o "$1/dtc-parser.tab.c" "$source/dtc-parser.y"
	flex -o "$1/dtc-lexer.lex.c" "$source/dtc-lexer.l"
	cc -O2 -DNO_YAML -I "$source" -I "$source/libfdt" -o "$1/dtc" "$1"/*.c \
		"$source"/{checks,data,dtc,flattree,fstree,livetree,srcpos,treesource,util}.c
}

# A few boards use syntax that Debian 12's dtc lacks.
use_kernel_dtc() {
	cached "$DTS_CACHE/dtc" build_kernel_dtc
	PATH=$DTS_CACHE/dtc:$PATH
}

# compile_board ARCH/VENDOR/NAME DTB [DTC OPTION]...
compile_board() {
	local source=$DTS_CACHE/arch/${1%%/*}/boot/dts/${1#*/}.dts
	local prefixes=$DTS_CACHE/scripts/dtc/include-prefixes

	cpp -nostdinc -undef -D__DTS__ -x assembler-with-cpp -I "$prefixes" "$source" |
		dtc -q -i "${source%/*}" -i "$prefixes" -O dtb -o "$2.new" "${@:3}" -
	mv "$2.new" "$2"
}
