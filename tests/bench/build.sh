#!/usr/bin/env bash
# Usage: build.sh FOLDER
# Builds the copy of the source in FOLDER/source, and each driver into FOLDER/bin, all with the
# same optimisation. EnTT's are built if ENTT_INCLUDE names its headers or the compiler finds them.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
folder=$PWD
flags=(-O3 -DNDEBUG)
: "${CC:=cc}" "${CXX:=c++}"

# build_library NAME [CPPFLAGS]: installs into NAME/prefix.
build_library() (
    mkdir -p "$1"
    cd "$1"
    [[ -f Makefile ]] || ../source/configure --prefix="$folder/$1/prefix" --without-sdl \
        --without-microhttpd CC="$CC" CFLAGS="${flags[*]} -g" CPPFLAGS="${2-}"
    make -s -j"$(getconf _NPROCESSORS_ONLN)" install
)

# jump_flag COMPILER...: prints its way, if it has one, to keep jumps off 32-byte boundaries. Every
# driver gets it, since one loop takes up to a tenth longer where its jump happens to lie across one.
jump_flag() {
    local flag
    for flag in -mbranches-within-32B-boundaries -Wa,-mbranches-within-32B-boundaries; do
        if "$@" -Werror "$flag" -c -x c -o probe.o - <<<'int probe;' 2>/dev/null; then
            echo "$flag"
            return
        fi
    done
}

# build_program NAME SOURCE LIBRARY
build_program() {
    local sdk
    read -ra sdk < <(PKG_CONFIG_PATH=$3/prefix/lib/pkgconfig pkg-config --cflags --libs tickwell)
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC "${flags[@]}" $(jump_flag $CC) -g "$2" -o "bin/$1" "${sdk[@]}" -lm
}

build_c_drivers() {
    local source
    for source in "$here"/*_driver.c; do
        build_program "$(basename "$source" _driver.c)" "$source" library
    done
    build_program reload-pause "$here/../reload/pause.c" library
    build_program relay "$here/../net/relay.c" library
    build_program no-aids "$here/tickwell_driver.c" library-no-aids
}

build_multimap_driver() {
    if ! command -v "${CXX%% *}" >/dev/null; then
        echo "No C++ compiler was found, so look-ups are not compared with unordered_multimap." >&2
        return
    fi
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CXX "${flags[@]}" $(jump_flag $CXX) -std=c++17 "$here/multimap_driver.cpp" -o bin/multimap
}

build_entt_drivers() {
    # shellcheck disable=SC2086,SC2207 # lists of words
    local compile=("${flags[@]}" $(jump_flag $CXX) -std=c++17 ${ENTT_INCLUDE:+-I "$ENTT_INCLUDE"})
    local source=$here/entt_driver.cpp
    if ! $CXX "${compile[@]}" -E -x c++ - <<<'#include <entt/entt.hpp>' &>/dev/null; then
        rm -f bin/entt*
        echo "EnTT was not found${ENTT_INCLUDE:+ in $ENTT_INCLUDE}; set ENTT_INCLUDE to compare with it." >&2
        [[ -z ${ENTT_INCLUDE-} ]]
        return
    fi
    # These take long to compile and do not depend on the library.
    [[ bin/entt-no-mixin -nt $source && $(<entt.command) == "$CXX ${compile[*]}" ]] && return
    rm -f bin/entt*
    echo "$CXX ${compile[*]}" >entt.command
    $CXX "${compile[@]}" "$source" -o bin/entt
    $CXX "${compile[@]}" -DENTT_NO_MIXIN "$source" -o bin/entt-no-mixin
}

echo "Building in $folder" >&2
mkdir -p bin
build_library library >library.log
build_library library-no-aids -DWITHOUT_AIDS >>library.log
build_c_drivers
build_multimap_driver
build_entt_drivers
