# shellcheck shell=bash
# What configure says of a machine whose libraries are too old, or whose C library is another.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# pretend MODULE VERSION
pretend() {
    printf 'Name: %s\nDescription: a stand-in\nVersion: %s\n' "$1" "$2" >"$1.pc"
}

# The cases with this machine's C library share what configure finds out about the compiler.
CACHE=--cache-file=$suite_folder/config.cache

configure() {
    [[ -x $TEST_SOURCE_DIR/configure ]] || skip "needs ./autogen.sh"
    [[ ! -f $TEST_SOURCE_DIR/config.status ]] || skip "needs a build outside the source tree"
    ! sanitized || skip "does not depend on the build"
    run env -u CFLAGS -u LDFLAGS PKG_CONFIG_PATH=".:$PKG_CONFIG_PATH" \
        "$TEST_SOURCE_DIR/configure" --no-create --disable-dependency-tracking "$@"
}

test_an_old_xxhash_is_refused_with_the_version_that_is_needed() {
    pretend libxxhash 0.7.3
    configure "$CACHE"
    expect_status 1
    expect_stderr "xxHash 0.8.0" 0.7.3
}

test_an_old_sdl_leaves_the_plugin_out_and_says_why() {
    pretend sdl2 2.0.20
    configure "$CACHE"
    expect_status 0
    expect_match "$STDOUT" 'sdl plugin +no \(needs sdl2 >= 2\.0\.22'
}

test_without_mpi_the_plugin_shard_is_left_out_and_the_summary_says_so() {
    local module
    for module in mpi-c ompi-c mpich; do
        pretend $module 1.0
        echo 'Requires: what-is-not-installed' >>$module.pc
    done
    configure "$CACHE"
    expect_status 0
    expect_match "$STDOUT" 'shard plugin +no \(needs mpi-c\)'
}

test_another_c_library_is_refused() {
    mkdir other
    printf '#include_next <stdio.h>\n#undef __GLIBC__\n' >other/stdio.h
    configure CPPFLAGS="-I$PWD/other"
    expect_status 1
    expect_stderr "needs Linux with glibc"
}

run_tests
