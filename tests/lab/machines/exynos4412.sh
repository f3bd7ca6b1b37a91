# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The Exynos4412 of qemu/patches, described by Debian's tree for the ODROID-X.
#
# EXYNOS_BOARD_ID=N boots a kernel that takes no device tree, as machine type N.

EXYNOS_MODELLED='^(chipid|snoop-control-unit|interrupt-controller|system-controller|sram|cache-controller|timer|pinctrl)@|^clock-controller@10030000$|^serial@13800000$'

exynos_device_tree() {
	local dtb=$1 node affinity

	install -m 644 "$(debian_kernel bookworm armmp &&
		find "$KERNEL_DIR" -name exynos4412-odroidx.dtb)" "$dtb"
	for node in $(fdtget -l "$dtb" /soc | grep -vE "$EXYNOS_MODELLED"); do
		fdtput -t s "$dtb" "/soc/$node" status disabled
	done
	fdtput -d "$dtb" /soc/serial@13800000 dmas dma-names
	fdtput -d "$dtb" /chosen stdout-path

	case $OPT_PMU in
	none) fdtput -r "$dtb" /pmu ;;
	no-irq) fdtput -d "$dtb" /pmu interrupts interrupt-affinity ;;
	wrong-irq) fdtput "$dtb" /pmu interrupts 2 1 3 1 18 1 19 1 ;;
	crossed-irq)
		read -ra affinity < <(fdtget "$dtb" /pmu interrupt-affinity)
		fdtput "$dtb" /pmu interrupt-affinity "${affinity[@]:0:2}" "${affinity[3]}" "${affinity[2]}"
		;;
	esac
}

prepare_machine() {
	((OPT_CPUS <= 4)) || die "the Exynos4412 has 4 cores, not $OPT_CPUS"
	[[ -z $OPT_DEEP_IDLE ]] || die "the Exynos4412 model has no power-down idle state"

	provide_qemu aarch64
	QEMU_ARGS+=(-M exynos4412 -smp 4)
	if [[ ${EXYNOS_BOARD_ID-} ]]; then
		need_number EXYNOS_BOARD_ID "$EXYNOS_BOARD_ID" 1 65535
		[[ $OPT_PMU == ok && -z $OPT_DTB ]] || die "EXYNOS_BOARD_ID goes with neither --pmu nor --dtb"
		QEMU_ARGS+=(-M "board-id=$EXYNOS_BOARD_ID")
	else
		[[ $OPT_DTB ]] || exynos_device_tree "$WORK/odroidx.dtb"
		QEMU_ARGS+=(-dtb "${OPT_DTB:-$WORK/odroidx.dtb}")
	fi
	add_cache_model
	# Without a speed, the vendor 3.0 kernel crashes in its serial driver.
	CMDLINE+=("console=ttySAC0,115200" "nr_cpus=$OPT_CPUS" cpuidle.off=1)
}
