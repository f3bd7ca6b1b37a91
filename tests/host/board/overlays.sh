#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# dts/ and "memweirctl dt", on real boards' trees. Usage: overlays.sh MEMWEIRCTL
set -euo pipefail

# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/host/board/dtbs.sh
. "$ROOT/tests/host/board/dtbs.sh"
memweirctl=$(realpath "$1")
provide_dts
cd "$WORK"

# finds DTB FINDING
finds() {
	local status=1

	[[ $2 != described && $2 != guessed ]] || status=0
	expect $status "\"worst\": \"$2\"" "$memweirctl" dt check --json "$1"
}

interrupts_in() {
	{ "$memweirctl" dt check --json "$1" || true; } | grep '"interrupt"'
}

# cures OVERLAY BOARD BEFORE AFTER [FDTPUT ARGUMENT]...
# The overlay and each of dt fix's outputs must give the same interrupts.
cures() {
	local overlay=$1 board=$2 before=$3 after=$4 symbols result

	echo "$overlay" >>tested
	expect 0 '' dtc -@ -o ours.dtbo "$ROOT/dts/$overlay.dtso"
	for symbols in -@ -q; do
		compile_board "$board" board.dtb $symbols
		(($# == 4)) || fdtput board.dtb "${@:5}"
		finds board.dtb "$before"
		[[ $symbols != -@ ]] || expect 0 '' fdtoverlay -i board.dtb -o ours.dtb ours.dtbo

		expect 0 Wrote "$memweirctl" dt fix board.dtb -o fixed.dtb
		expect 0 Wrote "$memweirctl" dt fix board.dtb -o fix.dtbo
		expect 0 '' fdtoverlay -i board.dtb -o overlaid.dtb fix.dtbo
		for result in ours.dtb fixed.dtb overlaid.dtb; do
			finds $result "$after"
			[[ $(interrupts_in $result) == "$(interrupts_in ours.dtb)" ]] ||
				fail "$board: $result and dts/$overlay.dtso differ"
			expect 0 'Nothing to repair' "$memweirctl" dt fix $result
			expect 0 '' dtc -q -I dtb -O dts -o /dev/null $result
		done
	done
}

cures raspberrypi-5 arm64/broadcom/bcm2712-rpi-5-b no-node described
expect 0 '^3 .*SPI 19' "$memweirctl" dt check ours.dtb
cures raspberrypi-4-32bit arm/broadcom/bcm2711-rpi-4-b described described
expect 0 'a72-pmu arm,cortex-a15-pmu' fdtget ours.dtb /pmu compatible
compile_board arm/broadcom/bcm2837-rpi-3-b board.dtb
expect 1 'has no driver' "$memweirctl" dt check --32-bit board.dtb
expect 0 Wrote "$memweirctl" dt fix board.dtb -o fixed.dtb
expect 0 '' "$memweirctl" dt check --32-bit fixed.dtb
cures zynq-7000 arm/xilinx/zynq-zed guessed described
cures allwinner-a20 arm/allwinner/sun7i-a20-cubietruck guessed described
cures odroid-n2-c4-polling arm64/amlogic/meson-g12b-odroid-n2 no-node no-interrupt
cures odroid-n2-c4-polling arm64/amlogic/meson-sm1-odroid-c4 no-node no-interrupt
cures imx6q-polling arm/nxp/imx/imx6q-sabresd shared no-interrupt
cures imx7d-polling arm/nxp/imx/imx7d-sdb shared no-interrupt

# Today's tree is right, so take out what older ones lack, and expect it back.
cures exynos4412 arm/samsung/exynos4412-odroidx guessed described -d /pmu interrupt-affinity
cures exynos4412 arm/samsung/exynos4412-odroidx no-node described -r /pmu
compile_board arm/samsung/exynos4412-odroidx today.dtb
[[ $(interrupts_in ours.dtb) == "$(interrupts_in today.dtb)" ]] || fail "Exynos4412: not mainline's numbers"

for overlay in "$ROOT"/dts/*.dtso; do
	expect 0 '' grep -qx "$(basename "$overlay" .dtso)" tested
done

for board in arm64/xilinx/zynqmp-zcu102-rev1.0 arm64/freescale/imx8mq-evk \
	arm64/rockchip/rk3588-rock-5b arm/samsung/exynos5422-odroidxu4 \
	arm64/rockchip/rk3399-rockpro64 arm/broadcom/bcm2837-rpi-3-b \
	arm/marvell/armada-388-clearfog arm64/marvell/armada-8040-mcbin arm64/apple/t8103-j274; do
	compile_board $board board.dtb
	finds board.dtb described
done

# Refusals write nothing.
compile_board arm64/broadcom/bcm2712-rpi-5-b board.dtb
cp board.dtb original.dtb
head -c 2000 board.dtb >short.dtb
expect 1 'truncated' "$memweirctl" dt fix short.dtb -o new.dtb
expect 1 'is an overlay' "$memweirctl" dt check ours.dtbo
expect 1 'is device tree source' "$memweirctl" dt check "$ROOT/dts/zynq-7000.dtso"
expect 1 'longer|larger|more than' "$memweirctl" dt check /dev/zero
expect 1 'not a device tree' "$memweirctl" dt check "$WORK"
expect 2 'no --output' "$memweirctl" dt fix board.dtb
expect 2 'is being read' "$memweirctl" dt fix board.dtb -o ./board.dtb
expect 2 'different SPI each' "$memweirctl" dt fix board.dtb --spi 1,2 -o new.dtb
expect 0 'Would describe' "$memweirctl" dt fix board.dtb --dry-run -o new.dtb
expect 0 '' cmp board.dtb original.dtb
expect 1 '' test -e new.dtb
passed
