#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# board-patches/apply, on skeleton trees.
set -euo pipefail

# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"
APPLY=$ROOT/board-patches/apply
MACH=arch/arm/mach-exynos
tree="$WORK/a kernel"

add() {
	mkdir -p "$(dirname "$tree/$1")"
	printf '%s\n' "${@:2}" >"$tree/$1"
}

new_tree() {
	rm -rf "$tree"
	add Makefile "VERSION = $1" "PATCHLEVEL = $2"
}

vendor_tree() {
	new_tree 3 "$1"
	add $MACH/Makefile 'obj-y := board.o'
	add $MACH/include/mach/irqs.h '#define COMBINER_IRQ(x, y)' "#define MAX_COMBINER_NR ${2:-20}"
	add arch/arm/plat-samsung/include/plat/all.h soc_is_exynos4412 samsung_rev S5P_VA_COMBINER_BASE
	add arch/arm/include/asm/mach/irq.h chained_irq_enter
	add include/linux/syscore_ops.h register_syscore_ops
}

# The driver is just the lines that the patch expects to find.
mainline_tree() {
	new_tree "$1" "$2"
	add drivers/irqchip/exynos-combiner.c "$(sed -n '/^@@/,$s/^ //p' "$ROOT"/board-patches/mainline/*.patch)"
}

state() {
	(cd "$tree" && find . -printf '%p %m\n' | sort && find . -type f -exec cat {} +) | sha256sum
}

# unchanged STATUS TEXT ARGUMENT...
unchanged() {
	local before

	before=$(state)
	expect "$1" "$2" "$APPLY" "${@:3}" "$tree"
	[[ $(state) == "$before" ]] || fail "apply ${*:3} changed the tree"
}

round_trip() {
	local original

	original=$(state)
	unchanged 0 'nothing to revert' --revert
	unchanged 0 'would patch' --dry-run
	expect 0 "patched $1" "$APPLY" "$tree"
	grep -q "$2" "$tree/$1" || fail "$1 lacks $2"
	unchanged 0 'already applied'
	unchanged 0 'would unpatch' --dry-run --revert
	expect 0 "unpatched $1" "$APPLY" --revert "$tree"
	[[ $(state) == "$original" ]] || fail "--revert did not restore the tree"
}

for minor in 0 5 6 8; do
	vendor_tree $minor
	round_trip $MACH/exynos4412-perf-irq.c subsys_initcall
done
for minor in 1 12; do
	mainline_tree 6 $minor
	round_trip drivers/irqchip/exynos-combiner.c combiner_enable_irq
done

# A tree that was checked out with CRLF line ends.
vendor_tree 6
find "$tree" -type f -exec sed -i 's/$/\r/' {} +
round_trip $MACH/Kbuild exynos4412-perf-irq.o

# The hook keeps the tree's own objects, although its Makefile resets obj-y.
vendor_tree 8
expect 0 patched "$APPLY" "$tree"
# shellcheck disable=SC2016 # make's variable
expect 0 '^board.o exynos4412-perf-irq.o$' make -s -C "$tree" -f $MACH/Kbuild \
	srctree=. src=$MACH CONFIG_HW_PERF_EVENTS=y --eval 'show: ; @echo $(obj-y)' show

echo '/* a local change */' >>"$tree/$MACH/exynos4412-perf-irq.c"
unchanged 1 'neither applies nor reverts' --revert

vendor_tree 8
add $MACH/Kbuild 'obj-y := theirs.o'
unchanged 1 'neither applies nor reverts'

# The second file cannot be written: the first is taken back.
vendor_tree 8
mkdir "$WORK/bin"
# shellcheck disable=SC2016 # the stand-in's variables
printf '#!/bin/sh\ncase $3 in *.c) exit 1 ;; esac\nexec %s "$@"\n' "$(command -v mv)" >"$WORK/bin/mv"
chmod +x "$WORK/bin/mv"
PATH=$WORK/bin:$PATH unchanged 1 'could not write'

# The first hunk fits and the second does not.
mainline_tree 6 1
sed -i '/\.irq_set_affinity/d' "$tree/drivers/irqchip/exynos-combiner.c"
unchanged 1 'neither applies nor reverts'

vendor_tree 0 16
unchanged 1 'MAX_COMBINER_NR is 16'
vendor_tree 0
add arch/arm/plat-samsung/include/plat/all.h soc_is_exynos4210
unchanged 1 'lacks soc_is_exynos4412'
new_tree 3 4
unchanged 1 'has no Exynos4412'
new_tree 4 9
unchanged 1 'no patch for Linux 4.9'
new_tree 6 1
unchanged 1 'only the headers'
add Makefile 'all:'
unchanged 1 'not a kernel source tree'
unchanged 2 'unknown option' --force
expect 1 'no such folder' "$APPLY" "$WORK/nowhere"
expect 2 'name one kernel tree' "$APPLY"
passed
