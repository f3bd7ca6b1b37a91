# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The guest's programs: busybox, the test tools, memweirctl, and any of Debian's.

TOOL_CFLAGS=(-O2 -g1 -Wall -Wextra -pthread -static)

unpack_busybox() {
	apt_unpack bookworm "$1" "busybox-static:$GUEST_ARCH"
}

# Sets BUSYBOX.
provide_busybox() {
	cached "$CACHE/busybox/$GUEST_ARCH" unpack_busybox
	BUSYBOX=$CACHE/busybox/$GUEST_ARCH/bin/busybox
}

unpack_debian() {
	local packages=("${1#*-}") i library

	for ((i = 0; i < ${#packages[@]}; i++)); do
		[[ $1 != bare-* ]] || break
		for library in $(apt_libraries bookworm "${packages[i]}:$GUEST_ARCH"); do
			[[ " ${packages[*]} " == *" $library "* ]] || packages+=("$library")
		done
	done
	apt_unpack bookworm "$2" "${packages[@]/%/:$GUEST_ARCH}"
	rm -rf "${2:?}"/usr/share "$2"/usr/lib/*/gconv
}

# provide_debian debian-PACKAGE|bare-PACKAGE DIR: the only programs in the guest that are not static.
provide_debian() {
	cached "$CACHE/debian/$GUEST_ARCH-$1" unpack_debian "$1"
	cp -a "$CACHE/debian/$GUEST_ARCH-$1"/* "$2/"
}

build_tool() {
	local source=$1 out=$2 library=()

	! grep -q '<memweir/trace.h>' "$source" || library=(-D_GNU_SOURCE= "$ROOT"/userspace/sdk/*.c)
	say "building ${source#"$ROOT"/} for $GUEST_ARCH"
	"$TRIPLET-gcc" "${TOOL_CFLAGS[@]}" -I "$ROOT/userspace/sdk/include" \
		-o "$out/$(basename "$source" .c)" "$source" "${library[@]}" -lm
}

# Adds a program to PROGRAMS for each tests/guest/tools/*.c.
provide_tools() {
	local source name dir shared

	shared=$(content_key "$ROOT/userspace/sdk" "$ROOT"/tests/guest/tools/{,kmod/}*.h)
	for source in "$ROOT"/tests/guest/tools/*.c; do
		name=$(basename "$source" .c)
		dir=$CACHE/built/$GUEST_ARCH-$name-$(cat "$source" - <<<"$shared ${TOOL_CFLAGS[*]}" | digest)
		cached "$dir" build_tool "$source"
		PROGRAMS+=("$dir/$name")
	done
}

unpack_sysroot() {
	local packages

	mapfile -t packages < <(list_in "$LAB/sysroot.packages")
	apt_unpack bookworm "$1" "${packages[@]/%/:$GUEST_ARCH}"
}

# Debian has no libfmt.a, and without one every file of ours compiles all of fmt.
build_fmt() {
	apt_source bookworm fmtlib "$1"
	"$TRIPLET-g++" -O2 -DNDEBUG -Wno-psabi -I "$1/source/include" -c "$1/source/src/format.cc" \
		-o "$1/format.o"
	"$TRIPLET-ar" rcs "$1/libfmt.a" "$1/format.o"
	rm -r "$1/source" "$1/format.o"
}

# Checkouts share one copy of the source and one build tree for each
# architecture, so a fresh clone rebuilds only what differs.
build_memweirctl() {
	local out=$1 tree=$CACHE/memweirctl/$GUEST_ARCH sysroot
	local options=(-G Ninja -DMEMWEIR_STATIC=ON -DMEMWEIR_TESTS=OFF -DMEMWEIR_WERROR=ON)

	cached "$CACHE/fmt/$GUEST_ARCH" build_fmt
	options+=("-Dfmt_LIBRARY=$CACHE/fmt/$GUEST_ARCH/libfmt.a")
	if [[ $GUEST_ARCH != "$HOST_ARCH" ]]; then
		sysroot=$CACHE/sysroot/$GUEST_ARCH-$(content_key "$LAB/sysroot.packages")
		cached "$sysroot" unpack_sysroot
		options+=(--toolchain "$tree/packaging/toolchain.cmake" "-DTRIPLET=$TRIPLET"
			"-DSYSROOT=$tree.sysroot")
		# One path for all, or a new package would void what ccache holds.
		ln -sfn "$sysroot" "$tree.sysroot"
	fi
	export CCACHE_BASEDIR=$tree CCACHE_NOHASHDIR=1

	sync_tree "$ROOT" "$tree" --exclude=/.git --exclude=/build
	if [[ $(cat "$tree/build/.options" 2>/dev/null) != "${options[*]} ${sysroot-}" ]]; then
		say "building memweirctl for $GUEST_ARCH"
		rm -rf "$tree/build"
		logged "$tree.log" cmake -S "$tree" -B "$tree/build" "${options[@]}"
		echo "${options[*]} ${sysroot-}" >"$tree/build/.options"
	fi
	logged "$tree.log" cmake --build "$tree/build" -j "$BUILD_JOBS" --target memweirctl
	"$TRIPLET-strip" -o "$out" "$tree/build/memweirctl"
}

# provide_memweirctl FILE: make FILE a static memweirctl, unless MEMWEIRCTL=none.
provide_memweirctl() {
	case ${MEMWEIRCTL-} in
	none) ;;
	'')
		[[ ! -f $ROOT/CMakeLists.txt ]] ||
			locked "$CACHE/memweirctl/$GUEST_ARCH" build_memweirctl "$1"
		;;
	*)
		[[ -f $MEMWEIRCTL ]] || die "MEMWEIRCTL is neither 'none' nor a file: $MEMWEIRCTL"
		install -m 755 "$MEMWEIRCTL" "$1"
		;;
	esac
}
