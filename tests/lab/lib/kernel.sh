# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Choosing a kernel, and building modules for it.
#
# kernels/NAME.sh sets GUEST_ARCH (Debian's name) and MACHINE (a file in
# machines/), may add to CMDLINE and KBUILD_ARGS, and defines provide_kernel,
# which sets KERNEL_IMAGE and KERNEL_HEADERS. It may also set DEFAULT_CPUS,
# DEFAULT_MEMORY, and EXPLICIT_ONLY=1 to get only the guest tests that name it.

DEFAULT_KERNEL=arm64-6.1

kernel_names() {
	basename -s .sh "$LAB"/kernels/*.sh
}

select_arch() {
	GUEST_ARCH=$1
	case $GUEST_ARCH in
	arm64) TRIPLET=aarch64-linux-gnu KERNEL_ARCH=arm64 ;;
	armhf) TRIPLET=arm-linux-gnueabihf KERNEL_ARCH=arm ;;
	amd64) TRIPLET=x86_64-linux-gnu KERNEL_ARCH=x86 ;;
	riscv64) TRIPLET=riscv64-linux-gnu KERNEL_ARCH=riscv ;;
	*) die "no architecture '$1': choose arm64, armhf, amd64 or riscv64" ;;
	esac
}

select_kernel() {
	KERNEL=$1
	DEFAULT_CPUS='' DEFAULT_MEMORY='' DEFAULT_GIC='' EXPLICIT_ONLY=''
	CMDLINE=()
	KBUILD_ARGS=()
	[[ -f $LAB/kernels/$KERNEL.sh ]] ||
		die "no kernel '$KERNEL': choose from $(kernel_names | xargs)"
	# shellcheck source=/dev/null
	. "$LAB/kernels/$KERNEL.sh"
	select_arch "$GUEST_ARCH"
	# shellcheck source=/dev/null
	. "$LAB/machines/$MACHINE.sh"
}

# sync_module_tree FROM TO: leaves what Kbuild made in either.
sync_module_tree() {
	sync_tree "$1" "$2" -L --exclude='*.o' --exclude='*.ko' --exclude='*.mod' --exclude='*.mod.c' \
		--exclude='.*.cmd' --exclude=Module.symvers --exclude=modules.order
}

# kbuild_modules FOLDER [MAKE ARGUMENT]...: build a copy of the checkout's FOLDER.
# The caller holds the lock of $CACHE/modules/$KERNEL.
kbuild_modules() {
	local tree=$CACHE/modules/$KERNEL folder

	for folder in "$1" userspace/sdk/include; do
		[[ -d $ROOT/$folder ]] || continue
		sync_module_tree "$ROOT/$folder" "$tree/$folder"
	done
	rm -f "$tree/$1"/*.ko
	logged "$tree/log" make -C "$KERNEL_HEADERS" -j "$BUILD_JOBS" M="$tree/$1" \
		ARCH="$KERNEL_ARCH" CROSS_COMPILE="$TRIPLET-" CC="$TRIPLET-gcc" \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${KBUILD_ARGS[@]}" "${@:2}" modules
}

build_modules() {
	local folder=$1 out=$2 tree=$CACHE/modules/$KERNEL module

	say "building $folder for $KERNEL"
	kbuild_modules "$folder"
	grep -A 4 -E "^($tree/|[a-z]).*warning:" "$tree/log" >&2 || true
	for module in "$tree/$folder"/*.ko; do
		"$TRIPLET-strip" --strip-debug -o "$out/${module##*/}" "$module"
	done
}

# Adds the product's and the tests' modules to MODULES.
provide_modules() {
	local folder dir

	for folder in module tests/guest/tools/kmod; do
		[[ -f $ROOT/$folder/Kbuild ]] || continue
		dir=$CACHE/built/$KERNEL-$({
			content_key "$ROOT/$folder" "$ROOT/userspace/sdk/include" \
				"$KERNEL_HEADERS"/{.config,Module.symvers}
			echo "$KERNEL_HEADERS ${KBUILD_ARGS[*]}"
		} | digest)
		cached "$dir" locked "$CACHE/modules/$KERNEL" build_modules "$folder"
		MODULES+=("$dir"/*.ko)
	done
}
