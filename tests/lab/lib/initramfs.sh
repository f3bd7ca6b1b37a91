# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's root file system.

# copy_text FROM TO: as the guest's shell needs it, with no BOM and no CRLF.
copy_text() {
	LC_ALL=C sed $'1s/^\xef\xbb\xbf//; s/\r$//' "$1" >"$2"
}

guest_environment() {
	local setting

	for setting in "KERNEL=$KERNEL" "EXACT=$OPT_EXACT" "QUIET=$OPT_QUIET" "PHASE=$OPT_PHASE" \
		"${OPT_ENV[@]}"; do
		echo "export '${setting//\'/\'\\\'\'}'"
	done
	# The slowest of the kernel's chores comes every ten seconds.
	echo "tick_shift_ppm=$(drawn tick 1000000) start_delay_us=$(drawn start 10000000)"
}

# make_initramfs FILE
make_initramfs() {
	local image=$WORK/root file package
	PROGRAMS=()
	MODULES=()

	mkdir -p "$image"/{bin,sbin,usr/{bin,sbin,local/bin},lib,lab,etc,dev,proc,sys,tmp,run,out}
	provide_busybox
	provide_tools
	[[ $OPT_IMAGE ]] || provide_modules
	provide_memweirctl "$image/usr/local/bin/memweirctl"

	for package in "${OPT_DEBIAN[@]}"; do
		provide_debian "$package" "$image"
	done

	cp "$BUSYBOX" "$image/bin/"
	install -m 755 "$LAB/guest/init" "$image/"
	cp "$ROOT/tests/guest/lib.sh" "$image/lib/test.sh"
	cp "$ROOT"/tests/guest/tools/*.sh "$image/lib/"
	for file in "${PROGRAMS[@]}" "${OPT_ADD[@]}"; do
		install -m 755 "$file" "$image/usr/local/bin/"
	done
	for file in "${MODULES[@]}" "${OPT_MODULES[@]}"; do
		install -m 644 "$file" "$image/lib/"
	done
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$image/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$image/etc/group"

	guest_environment >"$image/lab/environment"
	[[ -z $OPT_SCRIPT ]] || copy_text "$OPT_SCRIPT" "$image/lab/script"
	[[ -z $OPT_INTERACTIVE ]] ||
		{ stty size 2>/dev/null || echo 24 80; } >"$image/lab/terminal"
	[[ -z $OPT_OUT ]] || touch "$image/lab/send-out"

	chmod -R go=u-w "$image"
	chmod 1777 "$image/tmp"
	find "$image" -exec touch -d @0 {} +
	(cd "$image" && find . | LC_ALL=C sort | cpio --quiet --reproducible -o -H newc -R 0:0) >"$1"
}
