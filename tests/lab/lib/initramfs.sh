# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's root file system.

# copy_text FROM TO: as the guest's shell needs it, with no BOM and no CRLF.
copy_text() {
	LC_ALL=C sed $'1s/^\xef\xbb\xbf//; s/\r$//' "$1" >"$2"
}

guest_environment() {
	local setting

	for setting in "KERNEL=$KERNEL" "${OPT_ENV[@]}"; do
		echo "export '${setting//\'/\'\\\'\'}'"
	done
}

# make_initramfs FILE
make_initramfs() {
	local root=$WORK/root file
	PROGRAMS=()
	MODULES=()

	mkdir -p "$root"/{bin,sbin,usr/{bin,sbin,local/bin},lib,lab,etc,dev,proc,sys,tmp,run,out}
	provide_busybox
	provide_tools
	[[ $OPT_IMAGE ]] || provide_modules
	provide_memweirctl "$root/usr/local/bin/memweirctl"

	cp "$BUSYBOX" "$root/bin/"
	install -m 755 "$LAB/guest/init" "$root/"
	cp "$ROOT/tests/guest/lib.sh" "$root/lib/test.sh"
	for file in "${PROGRAMS[@]}" "${OPT_ADD[@]}"; do
		install -m 755 "$file" "$root/usr/local/bin/"
	done
	for file in "${MODULES[@]}" "${OPT_MODULES[@]}"; do
		install -m 644 "$file" "$root/lib/"
	done
	printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"

	guest_environment >"$root/lab/environment"
	[[ -z $OPT_SCRIPT ]] || copy_text "$OPT_SCRIPT" "$root/lab/script"
	[[ -z $OPT_INTERACTIVE ]] ||
		{ stty size 2>/dev/null || echo 24 80; } >"$root/lab/terminal"
	[[ -z $OPT_OUT ]] || touch "$root/lab/send-out"

	chmod -R go=u-w "$root"
	chmod 1777 "$root/tmp"
	find "$root" -exec touch -d @0 {} +
	(cd "$root" && find . | LC_ALL=C sort | cpio --quiet --reproducible -o -H newc -R 0:0) >"$1"
}
