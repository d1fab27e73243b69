# shellcheck shell=bash
# What the scripts of this project share. Each build has a folder of its own under build/.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

usage_error() {
    usage >&2
    exit 2
}

# configure_build NAME [OPTION...]: configures build/NAME, unless it already has those options.
configure_build() {
    local folder=$source_dir/build/$1
    shift
    [[ ! -e $source_dir/config.status ]] ||
        die "$source_dir is configured in place: run 'make distclean' there first"
    [[ -e $source_dir/configure && -e $source_dir/Makefile.in ]] ||
        (cd "$source_dir" && autoreconf --install)
    if [[ -e $folder/Makefile && -e $folder/options && $(<"$folder/options") == "$*" ]]; then
        return
    fi
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && ../../configure --quiet "$@" && echo "$*" >options)
}

# make_build NAME [ARGUMENT...]: runs make in build/NAME, on every core.
make_build() {
    make -C "$source_dir/build/$1" --no-print-directory -j"$(nproc)" "${@:2}"
}

# run_pytest NAME [ARGUMENT...]: runs pytest on the interpreter that build/NAME found.
run_pytest() {
    local python
    python=$(sed -n 's/^TEST_PYTHON = //p' "$source_dir/build/$1/Makefile")
    [[ $python != no ]] || die "the test modules are missing: run 'scripts/install-packages test'"
    PYTHONDONTWRITEBYTECODE=1 "$python" -m pytest "${@:2}"
}

# Debian 13 and Ubuntu 24.04 moved the C library out of libmsgpack-dev.
msgpack_package() {
    if [[ -n $(apt-cache pkgnames libmsgpack-c-dev) ]]; then
        echo libmsgpack-c-dev
    else
        echo libmsgpack-dev
    fi
}

# target_architecture arm64|armhf: points the toolchain and qemu at that architecture's sysroot.
# qemu plays the oldest core that the build is for, so that a newer instruction is a failure.
# shellcheck disable=SC2034  # The variables are the caller's.
target_architecture() {
    case $1 in
    arm64) host=aarch64-linux-gnu qemu=qemu-aarch64 cpu=cortex-a53 ;;
    armhf) host=arm-linux-gnueabihf qemu=qemu-arm cpu=cortex-a9 ;;
    *) usage_error ;;
    esac
    sysroot=$("$source_dir/scripts/sysroot" "$1")
    cross_cc="$host-gcc --sysroot=$sysroot"
    export PKG_CONFIG PKG_CONFIG_SYSROOT_DIR=$sysroot
    PKG_CONFIG=$(command -v pkg-config)
    export PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$host/pkgconfig:$sysroot/usr/share/pkgconfig
    export QEMU_LD_PREFIX=$sysroot QEMU_CPU=${QEMU_CPU:-$cpu}
}

# start_daemon PROGRAM: starts a daemon on a private $TENSORD_SOCKET, until the script exits.
start_daemon() {
    daemon_folder=$(mktemp -d)
    export TENSORD_SOCKET=$daemon_folder/socket
    "$1" &
    daemon=$!
    trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$daemon_folder"' EXIT
    until [[ -S $TENSORD_SOCKET ]]; do
        kill -0 "$daemon" 2>/dev/null || die "the daemon did not start"
        sleep 0.05
    done
}
