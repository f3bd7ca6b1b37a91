# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A PC under Debian's own QEMU. It has no PMU and no cache model.

prepare_machine() {
	[[ $OPT_PMU == ok || $OPT_PMU == none ]] || die "$KERNEL has no PMU for --pmu $OPT_PMU"
	[[ -z $OPT_DTB$OPT_DEEP_IDLE$OPT_DRAM_MIB ]] ||
		die "$KERNEL takes none of --dtb, --deep-idle and --dram"
	# Stock icount runs one CPU for 100 ms while the others wait for it.
	if [[ $OPT_EXACT ]] && ((OPT_CPUS > 1)); then
		say "$KERNEL has --exact for one CPU only: running in real time"
		OPT_EXACT=''
	fi
	QEMU=$(command -v qemu-system-x86_64) || die "$KERNEL needs the package qemu-system-x86"
	QEMU_ARGS+=(-M pc -cpu qemu64)
	# The check of the timer interrupt fails on a busy host.
	CMDLINE+=(console=ttyS0 no_timer_check)
}
