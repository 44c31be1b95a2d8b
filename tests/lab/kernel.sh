# shellcheck shell=bash disable=SC2154 # The guest's file sets the variables that are read here.
# Builds a small ARM64 kernel from Debian's source, with just the options in the guest's
# `kernel_configs`.

# Usage: wanted_options  Lists the guest's options, without comments.
wanted_options() {
    (cd "$lab/kernels" && grep -h ^CONFIG_ "${kernel_configs[@]}" | LC_ALL=C sort)
}

# Usage: compile_kernel FOLDER  Leaves FOLDER/arch/arm64/boot/Image.
compile_kernel() {
    local make=(make -s -C "$1" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
        KBUILD_BUILD_USER=lab KBUILD_BUILD_HOST=lab)
    tar -xf "$1/usr/src/$kernel_source.tar.xz" -C "$1" --strip-components=1 || return
    wanted_options >"$1/wanted"
    "${make[@]}" KCONFIG_ALLCONFIG=wanted allnoconfig || return
    # Kconfig silently drops an option whose dependencies are off.
    if grep -vxFf "$1/.config" "$1/wanted"; then
        echo "the options above did not take effect"
        return 1
    fi
    nice "${make[@]}" -j "$(nproc)" Image
}

# Usage: make_kernel FILE
make_kernel() {
    echo "lab: building the kernel takes some minutes" >&2
    download "$scratch/linux" "$suite" "$kernel_source"
    compile_kernel "$scratch/linux" >"$scratch/linux.log" 2>&1 ||
        fail "cannot build the kernel (see .ci/packages/lab-full.txt):" \
            "$(tail -n 40 "$scratch/linux.log")"
    cp "$scratch/linux/arch/arm64/boot/Image" "$1"
    rm -rf "$scratch/linux"
}
