# shellcheck shell=bash disable=SC2154 # tests/lab/run and the guest's file set the variables.
# Makes small roots of Debian's packages, for a guest to chroot into or to import as an image. They
# have no shell.

# Each one's suite and package.
declare -A root_recipes=(
    [python3.9]='bullseye python3.9-minimal'
    [python3.11]='bookworm python3.11-minimal'
    [python3.13]='trixie python3.13-minimal'
    [node]='bookworm nodejs'
)

# Usage: make_root FILE
make_root() {
    local root=$scratch/small-root
    unpack_with_dependencies "$root" "$root_package"
    rm -rf "$root"/usr/lib/*/gconv
    mkdir -p "$root"/{dev,proc,sys,tmp}
    # Different Pythons then have one path, so that a mix-up of roots shows.
    [[ $root_package != python* ]] || mv "$root/usr/bin/${root_package%-*}" "$root/usr/bin/python3"
    tar -C "$root" --owner=0 --group=0 -cf "$1" .
    rm -rf "$root"
}

# Usage: copy_root NAME FILE
copy_root() {
    local suite root_package file
    [[ -v root_recipes[$1] ]] || fail "there is no root '$1' in $lab/roots.sh"
    # shellcheck disable=SC2034 # unpack_with_dependencies reads suite.
    read -r suite root_package <<<"${root_recipes[$1]}"
    file=$cache/root-$1-$architecture-$(echo "${root_recipes[$1]}" | digest).tar
    cached "$file" make_root
    cp "$file" "$2"
}
