# shellcheck shell=bash
# Other steps run every test, so here all are built from the tarball and one is run.

distcheck() {
    configure_in plain
    run_make distcheck DISTCHECK_CONFIGURE_FLAGS='--quiet CFLAGS=-O0' TESTS=tests/install/example.sh
}

check "make distcheck" distcheck
