# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian's QEMU source with the patches of qemu/patches.

QEMU_CONFIGURE=(
	--meson=meson --with-git-submodules=ignore '--target-list=aarch64-softmmu,x86_64-softmmu'
	--without-default-features --disable-plugins --enable-fdt=system
	--disable-install-blobs --disable-debug-info --disable-werror
	--disable-qom-cast-debug --disable-stack-protector
	--without-default-devices --with-devices-aarch64=lab --with-devices-x86_64=lab
)

# All sets of patches share one build tree, so a changed patch costs seconds.
qemu_build() {
	local program=$1 out=$2 base=$CACHE/qemu/debian tree=$CACHE/qemu/tree target

	cached "$base" apt_source bookworm qemu
	say "building QEMU (some minutes the first time)"
	cp -al "$base/source" "$out/source"
	for target in aarch64 x86_64; do
		cp "$LAB/qemu/$target.mak" "$out/source/configs/devices/$target-softmmu/lab.mak"
	done
	apply_patches "$out/source" "$LAB"/qemu/patches/*.patch
	sync_tree "$out/source" "$tree/source" --exclude __pycache__
	rm -r "$out/source"

	if [[ $(cat "$tree/build/.options" 2>/dev/null) != "${QEMU_CONFIGURE[*]}" ]]; then
		rm -rf "$tree/build"
		mkdir "$tree/build"
		logged "$tree/log" env -C "$tree/build" ../source/configure "${QEMU_CONFIGURE[@]}"
		echo "${QEMU_CONFIGURE[*]}" >"$tree/build/.options"
	fi
	logged "$tree/log" ninja -C "$tree/build" -j "$BUILD_JOBS" "$program"
	cp "$tree/build/$program" "$out/"
}

# provide_qemu aarch64|x86_64: sets QEMU.
provide_qemu() {
	local dir

	dir=$CACHE/qemu/$1-$({ content_key "$LAB/qemu" && echo "${QEMU_CONFIGURE[*]}"; } | digest)
	cached "$dir" locked "$CACHE/qemu/tree" qemu_build "qemu-system-$1"
	QEMU=$dir/qemu-system-$1
}
