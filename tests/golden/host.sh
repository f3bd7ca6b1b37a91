#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# host.sh MEMWEIRCTL [FOLDER]: what needs no module is printed as in the golden files.
# With FOLDER, it is written there instead.
set -euo pipefail
# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../host/lib.sh"

tool=$(realpath "$1")
folder=$(realpath "${2:-$WORK}")
cd "$ROOT/tests"

# show ARGUMENT...
show() {
	local status=0

	echo "\$ memweirctl $*"
	"$tool" "$@" 2>&1 || status=$?
	printf '[status %d]\n\n' $status
}

print_help() {
	local words

	show --help
	"$tool" --help | sed -n 's/^  \([a-z]\+\( [a-z]\+\)\?\)\(  .*\)\?$/\1/p' | LC_ALL=C sort |
		while read -ra words; do
			show "${words[@]}" --help
		done
}

print_files() {
	local tree json

	for json in '' --json; do
		show apply --check $json unit/samples/version-2.toml
		for tree in affinity combiner guessed; do
			show dt check $json fuzz/corpus/dtb/$tree.dtb
			show dt fix --dry-run $json fuzz/corpus/dtb/$tree.dtb
		done
		show dt fix --dry-run --ppi 7 $json fuzz/corpus/dtb/guessed.dtb
	done
}

print_trace() {
	local sample=host/trace/version-1.trace format

	for format in '' --csv --json; do
		show trace report $sample --top 2 --deadline hog=20ms $format
		show trace report $sample --deadline sh=100us --only misses $format
		show trace pairs $sample memweir_hold memweir_release --by cpu $format
		show trace calls sleep_and_compute $sample --top 2 $format
		show trace locks $sample --top 2 $format
		# The rings of a program that has exited are removed once they are read.
		cp unit/samples/rings-version-1 "$WORK/rings"
		(cd "$WORK" && show trace follow --once rings $format)
	done
	for format in '' --csv; do
		show trace dump $sample --to 1ms $format
		show trace dump $sample --events sleep_and_compute $format
		echo "trace dump $format, whole: $("$tool" trace dump $sample $format | cksum)"
	done
	# The slices that are open at the end come in the allocator's order, so the bytes are sorted.
	echo "trace export --format perfetto: $("$tool" trace export $sample --format perfetto |
		od -An -v -tx1 -w1 | LC_ALL=C sort | cksum)"
	for format in chrome gdb trace-cmd; do
		echo "trace export --format $format: $("$tool" trace export $sample --format $format | cksum)"
	done
}

for name in help files trace; do
	print_$name >"$folder/$name.txt"
	(($# > 1)) || expect 0 '' diff -u golden/$name.txt "$folder/$name.txt"
done
(($# > 1)) || passed
