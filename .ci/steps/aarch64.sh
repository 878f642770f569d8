# shellcheck shell=bash
# A cross build of the core, run under qemu, against the build of the `tests` step.

ROOT=$WORK/arm64

# Unpacks the libraries in a folder of our own, which leaves the system's packages as they are.
fetch_libraries() {
    local package options=(-qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
        -o "Dir::State::Lists=$ROOT/lists" -o "Dir::Cache=$ROOT/cache" -o Dir::State::Status=/dev/null)
    [[ ! -f $ROOT/done ]] || return 0
    mkdir -p "$ROOT/lists/partial" "$ROOT/cache"
    cd "$ROOT"
    apt-get "${options[@]}" update || true
    apt-get "${options[@]}" download libjansson4 libjansson-dev libxxhash0 libxxhash-dev libsleef3 libsleef-dev
    for package in *.deb; do
        dpkg-deb -x "$package" .
    done
    touch "done"
}

cross_build() {
    local libraries=$ROOT/usr/lib/aarch64-linux-gnu
    PKG_CONFIG_LIBDIR=$libraries/pkgconfig configure_in aarch64 --host=aarch64-linux-gnu DOXYGEN= \
        "${CORE_ONLY[@]}" CFLAGS= CPPFLAGS="-I$ROOT/usr/include -I$ROOT/usr/include/aarch64-linux-gnu" \
        LDFLAGS="-L$libraries -Wl,-rpath-link,$libraries"
    run_make
    run_make plugins/churn.la
}

aarch64_gives_the_same() {
    expect_the_same_results "$WORK/aarch64/test-env" qemu-aarch64 -L /usr/aarch64-linux-gnu \
        -E "LD_LIBRARY_PATH=$WORK/aarch64/.libs:$ROOT/usr/lib/aarch64-linux-gnu" "$WORK/aarch64/.libs/tickwell"
}

check "the core's libraries for aarch64 are unpacked" fetch_libraries
((status != 0)) || check "the cross build for aarch64" cross_build
((status != 0)) || check "aarch64 gives the checksums of this machine" aarch64_gives_the_same
