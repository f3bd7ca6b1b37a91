# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian packages of any release and architecture, through a private apt state.
# Nothing here needs root or changes the host's packages.

HOST_ARCH=$(dpkg --print-architecture)

# host_mirror LABEL SUITE: where the host's apt gets this archive. Labels are
# known only while the host has package lists, which containers often delete.
host_mirror() {
	# shellcheck disable=SC2016 # apt's own substitution
	local targets=(apt-get indextargets --format '$(REPO_URI)')

	{
		"${targets[@]}" "Label: $1"
		"${targets[@]}" --no-release-info "Release: $2" "Component: main"
	} | sed -n 1p
}

apt_sources() {
	local release=$1 main security
	local options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	main=${MEMWEIR_MIRROR:-$(host_mirror Debian bookworm)}
	security=${MEMWEIR_SECURITY_MIRROR:-$(host_mirror Debian-Security bookworm-security)}
	[[ $main ]] || die "apt knows no Debian mirror: run 'apt-get update' or set MEMWEIR_MIRROR"

	echo "deb $options $main $release main"
	case $release in
	bookworm)
		echo "deb-src $options $main $release main"
		[[ -z $security ]] || echo "deb $options $security $release-security main"
		;;
	trixie)
		echo "deb $options $main $release-backports main"
		echo "deb-src $options $main $release-backports main"
		;;
	esac
}

apt_prepare() {
	local release=$1 state=$2

	say "reading the package lists of Debian $release"
	find "$CACHE/apt" -maxdepth 1 -name "$release-*" -mtime +1 -exec rm -rf {} +
	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	touch "$state/status"
	apt_sources "$release" >"$state/sources.list"
	printf 'Package: *\nPin: release n=%s-backports\nPin-Priority: 500\n' "$release" \
		>"$state/preferences"
	cat >"$state/apt.conf" <<-EOF
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state/cache";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Cache::srcpkgcache "srcpkgcache.bin";
		Dir::Etc::sourcelist "$state/sources.list";
		Dir::Etc::sourceparts "$state/empty";
		Dir::Etc::preferences "$state/preferences";
		Dir::Etc::preferencesparts "$state/empty";
		#clear APT::Architectures;
		#clear APT::Update;
		APT::Architectures { "amd64"; "arm64"; "armhf"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
	EOF
	logged "$state/update.log" apt-get -c "$state/apt.conf" update --error-on=any
}

# apt_in RELEASE apt-get|apt-cache ARGUMENT...
# The lists are read anew each day that something must be fetched, because
# superseded versions leave the mirror.
apt_in() {
	local state

	state=$CACHE/apt/$1-$(date -u +%F)-$(content_key "$LAB/lib/apt.sh")
	cached "$state" apt_prepare "$1"
	"$2" -c "$state/apt.conf" "${@:3}"
}

# apt_depends RELEASE PACKAGE:ARCH PATTERN: its direct dependencies that match.
apt_depends() {
	apt_in "$1" apt-cache show --no-all-versions "$2" | sed -n 's/^Depends: //p' |
		tr ',|' '\n' | awk -v pattern="$3" '$1 ~ pattern { print $1 }'
}

# apt_libraries RELEASE PACKAGE:ARCH: the libraries that it needs directly.
apt_libraries() {
	apt_in "$1" apt-cache show --no-all-versions "$2" | sed -n 's/^\(Pre-\)\?Depends: //p' |
		tr , '\n' | awk '$1 ~ /^z?lib/ && $1 !~ /-(common|data)$/ { print $1 }'
}

# apt_unpack RELEASE DIR PACKAGE[:ARCH]...
apt_unpack() {
	local release=$1 dir=$2 deb

	say "downloading ${*:3}"
	mkdir -p "$dir/.debs"
	(cd "$dir/.debs" && apt_in "$release" apt-get -qq download "${@:3}")
	for deb in "$dir"/.debs/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		echo "${deb##*/}" >>"$dir/.packages"
	done
	rm -r "$dir/.debs"
}

# apt_source RELEASE PACKAGE DIR: unpack a source package as DIR/source.
apt_source() {
	say "downloading the source of $2"
	mkdir "$3/.download"
	(cd "$3/.download" && apt_in "$1" apt-get -qq source --download-only --only-source "$2" >&2)
	logged "$3/unpack.log" dpkg-source --no-check --no-copy -x "$3"/.download/*.dsc "$3/source"
	rm -r "$3/.download"
}
