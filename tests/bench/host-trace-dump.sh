#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "trace dump" against "trace-cmd report" on the same million events, and alone on ten million.
# Times are CPU seconds, the best of three.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${MEMWEIRCTL_HOST-} ]]; then
	packaging/install-packages build trace
	make --silent tool >&2
fi
tool=${MEMWEIRCTL_HOST:-build/memweirctl}
sample=tests/host/trace/version-1.trace
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure COMMAND...: prints its seconds and its peak KiB.
measure() {
	for _ in 1 2 3; do
		/usr/bin/time -f '%U %S %M' "$@" 2>&1 >/dev/null | tail -n 1
	done | awk '{ print $1 + $2, $3 }' | sort -g | sed -n 1p
}

count() {
	"$tool" trace dump "$1" | tail -n +2 | wc -l
}

tests/host/trace/repeat.js $sample 1 "$work/one"
rounds=$((1000000 / $(count "$work/one") + 1))
tests/host/trace/repeat.js $sample $rounds "$work/small"
tests/host/trace/repeat.js $sample $((10 * rounds)) "$work/large"
"$tool" trace export --format trace-cmd -o "$work/small.dat" "$work/small"
events=$(count "$work/small")
[[ $(trace-cmd report "$work/small.dat" 2>/dev/null | grep -cE '\] +[0-9]+\.[0-9]+: ') == "$events" ]] ||
	{ echo "trace-cmd does not print the same $events events" >&2 && exit 1; }

read -r peer peer_kib < <(measure trace-cmd report "$work/small.dat")
read -r small small_kib < <(measure "$tool" trace dump "$work/small")
read -r large large_kib < <(measure "$tool" trace dump "$work/large")
printf '%-18s %9s events %6s s %7s KiB\n' "trace-cmd report" "$events" "$peer" "$peer_kib" \
	"trace dump" "$events" "$small" "$small_kib" "trace dump" $((10 * events)) "$large" "$large_kib"
awk "BEGIN { exit !($small <= $peer && $large <= 13 * $small && $large_kib <= 1.25 * $small_kib) }" ||
	{ echo "missed: no slower than trace-cmd, linear in time, and flat in memory" >&2 && exit 1; }
