# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A clean Debian in a folder, to build in as its users do. It needs user namespaces, or root.

# bootstrap RELEASE DIR [MMDEBSTRAP OPTION]...: a minimal system, as DIR/root.tar.
bootstrap() {
	apt_sources "$1" | grep '^deb ' | grep -v backports >"$2/sources.list"
	logged "$2/log" mmdebstrap --variant=apt --dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt=force-unsafe-io "${@:3}" "$1" "$2/root.tar" "$2/sources.list"
	mkdir "$2/root"
}

# "make deps" alone must bring all that the build needs.
fill_root() {
	local release=$1 extra=$2 dir=$3

	say "making a Debian $release root (some minutes, once)"
	# shellcheck disable=SC2016 # mmdebstrap's own $1
	bootstrap "$release" "$dir" --include="ccache,make$extra" \
		--customize-hook="copy-in ${ROOT@Q}/Makefile ${ROOT@Q}/packaging /tmp" \
		--customize-hook='chroot "$1" make -C /tmp deps' \
		--customize-hook='chroot "$1" /tmp/packaging/install-packages deb'
	tar -xf "$dir/root.tar" -C "$dir/root" --no-same-owner --exclude='./dev/*'
	rm "$dir/root.tar"
}

# provide_root RELEASE: sets DEBIAN_ROOT.
provide_root() {
	local dir extra=

	# The compiler that the newest arm64 kernel is configured for.
	[[ $1 != trixie ]] || extra=,gcc-aarch64-linux-gnu
	dir=$CACHE/roots/$1-$({
		content_key "$ROOT"/packaging/{install-packages,packages/{build,deb}.list}
		echo "$extra"
	} | digest)
	cached "$dir" fill_root "$1" "$extra"
	DEBIAN_ROOT=$dir/root
}

# in_root COMMAND...: run it in DEBIAN_ROOT, where the cache has the same path as here.
in_root() {
	local ccache enter=(unshare --mount)

	((EUID == 0)) || enter+=(--map-root-user)
	ccache=$(ccache --get-config cache_dir)
	mkdir -p "$ccache" "$DEBIAN_ROOT$ccache" "$DEBIAN_ROOT$CACHE"
	# shellcheck disable=SC2016 # the inner shell's
	"${enter[@]}" sh -ec '
		for shared in /dev /proc; do mount --rbind $shared "$0$shared"; done
		for shared in "$1" "$2"; do mount --bind "$shared" "$0$shared"; done
		mount -t tmpfs tmpfs "$0/tmp"
		shift 2
		PATH=$PATH:/usr/sbin exec chroot "$0" "$@"' "$DEBIAN_ROOT" "$CACHE" "$ccache" \
		env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp CCACHE_DIR="$ccache" \
		BUILD_JOBS="$BUILD_JOBS" "$@"
}
