#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Run "dt check" and "dt fix" over every Arm board of Linux 6.12, and print totals.
# Usage: scan.sh MEMWEIRCTL [LIST], where LIST gets one line for each board.
set -euo pipefail

# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/host/board/dtbs.sh
. "$ROOT/tests/host/board/dtbs.sh"
memweirctl=$1 list=${2:-$WORK/list} dtbs=$DTS_CACHE-dtbs

provide_dts
use_kernel_dtc
mapfile -t boards < <(cd "$DTS_CACHE/arch" && find arm{,64}/boot/dts -name '*.dts' |
	sed 's|/boot/dts||; s|\.dts$||' | LC_ALL=C sort)

say "compiling ${#boards[@]} boards (some minutes the first time)"
for ((job = 0; job < BUILD_JOBS; job++)); do
	for ((i = job; i < ${#boards[@]}; i += BUILD_JOBS)); do
		dtb=$dtbs/${boards[i]}.dtb
		[[ ! -e $dtb ]] || continue
		mkdir -p "${dtb%/*}"
		compile_board "${boards[i]}" "$dtb"
	done &
done
wait

# judge DTB: prints its cores, its worst finding, and whether it can be repaired.
judge() {
	local status=0 report worst repair=none

	report=$("$memweirctl" dt check --json "$1" 2>&1) || status=$?
	if [[ $status == 1 && $report == *'describes no CPU'* ]]; then
		echo 0 no-cpus none
		return
	fi
	[[ $status -le 1 && $report =~ \"worst\":\ \"([a-z-]+)\" ]] || fail "$1: status $status: $report"
	worst=${BASH_REMATCH[1]}

	if [[ $worst != described ]]; then
		repair=known
		"$memweirctl" dt fix -n --overlay "$1" >/dev/null 2>"$WORK/error" || {
			grep -qE 'are not known|polling is the way' "$WORK/error" || fail "$1: $(<"$WORK/error")"
			repair=unknown
		}
	fi
	echo "$(grep -c '"finding"' <<<"$report") $worst $repair"
}

for board in "${boards[@]}"; do
	verdict=$(judge "$dtbs/$board.dtb")
	echo "$board $verdict"
done >"$list"

cat "$DTS_CACHE/version"
awk '$2 < 2 { few++; next }
	{ multi++; count[$3]++; known[$3] += $4 == "known" }
	END {
		printf "%d boards: %d with one core or no CPU node, %d with more\n", NR, few, multi
		split("described guessed shared no-interrupt no-node", findings)
		for (i = 1; i <= 5; i++)
			printf "%6d %s%s\n", count[findings[i]], findings[i],
				(i > 1 ? "; dt fix has a repair for " known[findings[i]] + 0 : "")
	}' "$list"
