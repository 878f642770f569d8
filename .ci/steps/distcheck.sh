# shellcheck shell=bash
# Other steps run every test, and the tarball takes whole folders, so here one of each kind is run.

distcheck() {
    configure_in dist --disable-dependency-tracking # nothing is compiled in this folder itself
    run_make distcheck DISTCHECK_CONFIGURE_FLAGS='--quiet CFLAGS=-O0' \
        check_PROGRAMS=tests/render/adapter.test \
        TESTS='tests/render/adapter.test tests/install/example.sh'
}

check "make distcheck" distcheck
