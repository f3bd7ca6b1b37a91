# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Small kernels, built from Debian's source.

unpack_kernel_source() {
	local version=$1 release=$2 dir=$3

	apt_unpack "$release" "$dir/package" "linux-source-$version"
	mkdir "$dir/source"
	tar -xf "$dir/package/usr/src/linux-source-$version.tar.xz" -C "$dir/source" \
		--strip-components=1
	rm -r "$dir/package"
}

# provide_kernel_source VERSION [RELEASE]: sets KERNEL_SOURCE, a tree that must stay as it is.
provide_kernel_source() {
	cached "$CACHE/kernels/source-$1" unpack_kernel_source "$1" "${2:-bookworm}"
	KERNEL_SOURCE=$CACHE/kernels/source-$1/source
}

# Kconfig drops a setting silently when its dependencies are not met.
check_kernel_config() {
	local wanted=$1 actual=$2 lost

	lost=$(grep '^CONFIG_' "$wanted" | grep -vxFf "$actual") || return 0
	die "the kernel's configuration lacks these lines of $wanted: ${lost//$'\n'/ }"
}

# Each kernel keeps its build tree, so a changed patch costs little.
build_source_kernel() {
	local version=$1 config=$2 patches=("${@:3:$#-3}") out=${*: -1}
	local tree=$CACHE/kernels/$KERNEL-$version image=zImage make

	provide_kernel_source "$version"
	say "building the kernel $KERNEL (some minutes the first time)"
	if ((${#patches[@]})); then
		cp -al "$KERNEL_SOURCE" "$out/source"
		apply_patches "$out/source" "${patches[@]}"
		KERNEL_SOURCE=$tree/source
		sync_tree "$out/source" "$KERNEL_SOURCE"
		rm -r "$out/source"
	fi

	case $GUEST_ARCH in
	arm64) image=Image ;;
	amd64) image=bzImage ;;
	esac
	make=(make -C "$KERNEL_SOURCE" O="$tree/build" ARCH="$KERNEL_ARCH"
		CROSS_COMPILE="$TRIPLET-" -j "$BUILD_JOBS")
	mkdir -p "$tree/build"
	cp "$config" "$tree/wanted.config"
	logged "$tree/log" "${make[@]}" KCONFIG_ALLCONFIG="$tree/wanted.config" allnoconfig
	check_kernel_config "$config" "$tree/build/.config"
	logged "$tree/log" "${make[@]}" "$image" modules

	cp "$tree/build/arch/$KERNEL_ARCH/boot/$image" "$out/image"
}

# source_kernel VERSION CONFIG [PATCH]...: Linux VERSION with the patches, and
# with nothing switched on but the lines of the file CONFIG.
source_kernel() {
	local tree=$CACHE/kernels/$KERNEL-$1 dir

	dir=$tree/built-$(content_key "${@:2}")
	# The build tree serves as the headers, so it must be the one of this image.
	[[ $(readlink "$tree/current") == "$dir" ]] || locked "$tree" switch_source_kernel "$dir" "$@"
	KERNEL_IMAGE=$dir/image
	KERNEL_HEADERS=$tree/build
}

switch_source_kernel() {
	local dir=$1 current=${1%/*}/current

	[[ $(readlink "$current") != "$dir" ]] || return 0
	rm -rf "$current" "$dir"
	mkdir -p "$dir"
	build_source_kernel "${@:2}" "$dir"
	ln -s "$dir" "$current"
}
