#!/bin/sh
set -eu

usage() {
    cat <<'END'
Usage: ./autogen.sh [--run | --check | --packages [PACKAGE...]]

  (nothing)    generate ./configure
  --run        install missing packages, build, and run the example world without a display
  --check      install missing packages, build, and run the tests
  --packages   only install what --check needs, and any other Debian packages named
END
}

# Each entry is DEBIAN_PACKAGE:KIND:NAME, the last two being how to find it on any system.
BUILD_NEEDS='gcc:program:gcc libc6-dev:header:stdio.h make:program:make autoconf:program:autoreconf
    automake:program:automake libtool:program:libtoolize pkg-config:program:pkg-config
    libjansson-dev:library:jansson libxxhash-dev:library:libxxhash libsleef-dev:library:sleef'
TEST_NEEDS='check:library:check g++:program:g++'
OPTIONAL_NEEDS='libsdl2-dev:library:sdl2 libsdl2-image-dev:library:SDL2_image
    libsdl2-ttf-dev:library:SDL2_ttf libsdl2-mixer-dev:library:SDL2_mixer
    libfontconfig-dev:library:fontconfig libmicrohttpd-dev:library:libmicrohttpd
    libopenmpi-dev:library:mpi-c openmpi-bin:program:mpirun
    libenet-dev:library:libenet fonts-dejavu-core:package:fonts-dejavu-core'

die() {
    echo "autogen.sh: $*" >&2
    exit 1
}

present() {
    case $1 in
    program) command -v "$2" ;;
    library) pkg-config --exists "$2" ;;
    header) echo "#include <$2>" | gcc -E - ;;
    package) dpkg-query -W -f '${Status}' "$2" | grep 'ok installed' ;;
    esac >/dev/null 2>&1
}

# Prints the Debian packages of the entries that are absent, each after a space.
missing() {
    for entry; do
        probe=${entry#*:}
        present "${probe%%:*}" "${probe#*:}" || printf ' %s' "${entry%%:*}"
    done
}

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
    else
        sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
    fi
}

apt_install() {
    present program apt-get || return 1
    [ "$(id -u)" = 0 ] || present program sudo || return 1
    echo "Installing: $*" >&2
    # One unreachable source fails the update, yet the packages may be in another.
    apt_get update >&2 || true
    apt_get install -y --no-install-recommends "$@" >&2
}

# shellcheck disable=SC2086 # these are lists of words
install_packages() {
    required=$(missing $BUILD_NEEDS "$@")
    optional=$(missing $OPTIONAL_NEEDS)
    if [ -z "$required$optional" ] || apt_install $required $optional; then
        return
    fi
    [ -z "$optional" ] || echo "Optional, for the window and the inspector:$optional" >&2
    [ -z "$required" ] ||
        die "cannot install packages here. Install these, or your system's equivalents:$required"
}

generate() {
    present program autoreconf || die "needs autoconf, automake, libtool and pkg-config"
    mkdir -p m4
    autoreconf --install
}

# Shows the command's output only if it fails.
quietly() {
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        die "$1 failed"
    }
}

# Leaves the shell in the build folder. Autoconf allows no other once the source tree is one.
build() {
    echo "Configuring" >&2
    quietly generate
    if [ ! -f config.status ]; then
        mkdir -p build
        cd build
    fi
    if [ -f config.status ]; then
        # Keeps the options given before, and finds the packages installed since.
        quietly ./config.status --recheck
        quietly ./config.status
    else
        quietly ../configure
    fi
    echo "Building in $PWD" >&2
    run_make >&2
}

run_make() {
    make -s -j"$(getconf _NPROCESSORS_ONLN)" "$@"
}

cd "$(dirname "$0")"
source_folder=$PWD

# shellcheck disable=SC2046,SC2086 # these are lists of words
case $#:${1-} in
0:)
    generate
    ;;
1:--run)
    install_packages
    build
    exec ./test-env tickwell run "$source_folder/config/world.ini" --ticks 600 --headless
    ;;
1:--check)
    install_packages $TEST_NEEDS
    build
    run_make check
    ;;
*:--packages)
    shift
    install_packages $TEST_NEEDS $(for name; do echo "$name:package:$name"; done)
    ;;
1:--help | 1:-h)
    usage
    ;;
*)
    usage >&2
    exit 2
    ;;
esac
