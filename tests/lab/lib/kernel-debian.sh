# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian's binary kernels, unpacked with what it takes to build modules for them.

# The kbuild programs of a newer release need that release's C library.
wrap_kbuild_programs() {
	local release=$1 dir=$2 program libraries loader

	apt_unpack "$release" "$dir/host" libc6 libelf1t64 zlib1g libzstd1
	libraries=$(echo "$dir"/host/usr/lib/*-linux-gnu)
	loader=$(echo "$libraries"/ld-linux*)
	while IFS= read -r program; do
		[[ $(head -c 4 "$program" | tr -d '\0') == $'\177ELF' ]] || continue
		mv "$program" "$program.elf"
		printf '#!/bin/bash\nexec %q --library-path %q --argv0 "$%s" %q "$@"\n' \
			"$loader" "$libraries" 0 "$program.elf" >"$program"
		chmod +x "$program"
	done < <(find "$dir"/usr/lib/linux-kbuild-*/ -type f -executable | sort)
}

unpack_debian_kernel() {
	local release=$1 flavour=$2 dir=$3 headers version image package
	local packages=()

	# Only the meta packages keep their names.
	headers=$(apt_depends "$release" "linux-headers-$flavour:$GUEST_ARCH" '^linux-headers-')
	version=${headers#linux-headers-}
	image=$(apt_depends "$release" "linux-image-$version:$GUEST_ARCH" '^linux-binary-')
	for package in "$headers" "${image:-linux-image-$version}"; do
		packages+=("$package:$GUEST_ARCH")
	done
	mapfile -t -O 2 packages < <(
		apt_depends "$release" "$headers:$GUEST_ARCH" '^linux-(headers|kbuild)-'
		apt_depends "$release" "$headers:$GUEST_ARCH" '^linux-base-' | sed "s/\$/:$GUEST_ARCH/"
	)
	apt_unpack "$release" "$dir" "${packages[@]}"

	find "$dir" -name 'vmlinuz*' -type f -exec cp {} "$dir/image" \;
	ln -s "usr/src/$headers" "$dir/headers"
	sed -i -E "s,([ =])/usr/src/,\\1$dir/usr/src/," "$dir/headers/Makefile"
	[[ $release != trixie ]] || wrap_kbuild_programs "$release" "$dir"
}

# debian_kernel RELEASE FLAVOUR: the kernel of the package linux-image-FLAVOUR.
# Its other files (modules, device trees) are under KERNEL_DIR.
debian_kernel() {
	KERNEL_DIR=$CACHE/kernels/$1-$2
	cached "$KERNEL_DIR" unpack_debian_kernel "$1" "$2"
	KERNEL_IMAGE=$KERNEL_DIR/image
	KERNEL_HEADERS=$(realpath "$KERNEL_DIR/headers")
}

# add_debian_module NAME: puts a module of the kernel's own package in the guest's /lib.
add_debian_module() {
	local module

	module=$(find "${KERNEL_DIR:-/dev/null}" -name "$1.ko")
	[[ $module ]] || die "$KERNEL has no $1.ko"
	OPT_MODULES+=("$module")
}
