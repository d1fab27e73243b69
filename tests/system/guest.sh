# shellcheck shell=bash
# What the container and the emulated machine share: a Debian root that installs our packages when
# it boots, runs test_service.py under its own systemd, and powers off.

# shellcheck source=../../scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

guest_packages=(systemd systemd-sysv python3-pytest python3-numpy python3-msgpack
    libuv1 libgomp1 libjansson4 libjpeg62-turbo libstb0 "$(msgpack_package)")

# bootstrap FOLDER OPTION...: makes a root of this machine's release, from this machine's mirror.
# It is kept for the next run that wants the same packages.
bootstrap() {
    local folder=$1 release mirror
    if [[ -d $folder && -e $folder.packages && $(<"$folder.packages") == "${guest_packages[*]}" ]]; then
        return
    fi
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016  # apt expands this.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" 'Component: main' |
        sed -n 1p)
    rm -rf --one-file-system "$folder" "$folder.partial"
    mkdir -p "$folder.partial"
    unshare --mount mmdebstrap --mode=root --aptopt='Acquire::Retries "3"' \
        --dpkgopt=force-unsafe-io --include="${guest_packages[*]}" "${@:2}" \
        "$release" "$folder.partial" ${mirror:+"$mirror"} >"$folder.log" 2>&1 ||
        die "cannot make the guest: $(tail -n 30 "$folder.log")"
    mv "$folder.partial" "$folder"
    echo "${guest_packages[*]}" >"$folder.packages"
}

# add_tests ROOT ARCH COMPILER...: puts in the packages, the tests, and an app built against them.
add_tests() {
    local root=$1 arch=$2 here=$source_dir/tests/system
    local tests=$root/selftest unpacked=$root/selftest/unpacked package
    mkdir -p "$tests"
    for package in "$source_dir/build/debs-$arch"/package/*.deb; do
        [[ $package == *-dbgsym_* ]] && continue
        cp "$package" "$tests"
        dpkg-deb --extract "$package" "$unpacked"
    done
    "${@:3}" -Wall -Werror -o "$tests/steady" "$here/steady.c" -I"$unpacked/usr/include" \
        "$unpacked"/usr/lib/*/libtensord.so
    rm -r "$unpacked"
    cp "$here/steady.py" "$here/test_service.py" "$tests"
    cp "$here/selftest.service" "$root/etc/systemd/system"
    chmod -R a+rX "$tests"
}

# verdict FILE: shows the guest's report. The unit's last line is there only if the tests passed.
verdict() {
    cat "$1"
    grep -qx 'selftest: passed' "$1" || die "the tests failed"
}
