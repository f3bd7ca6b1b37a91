#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Debian's driver reads the DDR controller, whose total shows the traffic that no core counts.
# lab: --exact --cpus 2 --cache-kib 256 --dma-mib 500
# kernels: arm64-6.1
# tiers: test
# shellcheck source=tests/guest/tools/ctl.sh
. /lib/ctl.sh

# check_key WHAT KEY MIB: the last such key in the file "report" is within 5% of MIB/s.
check_key() {
	rate=$(($(tr , '\n' <report | sed -n "s/.*$2[\": ]*\([0-9][0-9]*\).*/\1/p" | tail -n 1) >> 10))
	check_rate "$1" "$3" 5
}

load read_limit=max,200M
check "without the driver there is no total" sh -c 'memweirctl top -n 1 -i 10ms --json | grep \"dram\":.\\?null'
insmod /lib/fsl_imx8_ddr_perf.ko

start_hog writer -c 1 -p write -t 2000
usleep 200000
memweirctl top --count 1 --interval 100ms --json >report
check_key "top: the DMA master is unaccounted" unaccounted_bytes_per_second 500
check_key "top: the total has the hog's reads and writes too" '"dram":.\?{"bytes_per_second' 900
says "top's table" "DRAM: [0-9.]* MiB/s in all; no core accounts for \(49\|50\)[0-9]\." memweirctl top --count 1 --interval 100ms
memweirctl status --prometheus >report
check_key "the metrics" memweir_dram_unaccounted_bytes_per_second 500
kill $!

memweirctl calibrate --size 1M --duration 20ms --json >report
check_key "calibrate" unaccounted_bytes_per_second 500
memweirctl verify --patterns read --size 1M --runs 2 --json -- usleep 5000 >report
check_key "verify" unaccounted_bytes_per_second 500
