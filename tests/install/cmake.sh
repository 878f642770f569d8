# shellcheck shell=bash
# find_package(Tickwell). CI names an install in $INSTALLED_PREFIX; `make check` lays the build out
# like one that has been moved.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# moved VARIABLE: where that folder of the install is in the moved one.
moved() {
    echo "$PWD/moved$(pkg-config --variable="$1" "$TEST_BUILD_DIR/tickwell.pc")"
}

lay_out_build() {
    mkdir -p "$(moved libdir)/cmake/Tickwell" "$(moved includedir)" "$(dirname "$(moved command)")"
    cp "$TEST_BUILD_DIR"/TickwellConfig*.cmake "$(moved libdir)/cmake/Tickwell"
    ln -s "$(pkg-config --variable=libdir tickwell)"/libtickwell.so* "$(moved libdir)"
    ln -s "$TEST_SOURCE_DIR"/sdk/tickwell{,.h} "$(moved includedir)"
    ln -s "$TICKWELL" "$(moved command)"
}

# configure LANGUAGE LINE...
configure() {
    local where=-DCMAKE_PREFIX_PATH=${INSTALLED_PREFIX-}
    require cmake make
    if [[ -z ${INSTALLED_PREFIX-} ]]; then
        [[ -d moved ]] || lay_out_build
        where=-DTickwell_DIR=$(moved libdir)/cmake/Tickwell
    fi
    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' "project(drift $1)" "${@:2}" >CMakeLists.txt
    run cmake -S . -B build "$where" -DCMAKE_EXPORT_COMPILE_COMMANDS=yes
}

test_a_plugin_builds_with_the_flags_of_pkg_config_and_runs() {
    cp "$TEST_SOURCE_DIR"/tests/install/example/* .
    configure C 'find_package(Tickwell 1.1 REQUIRED)' 'find_package(Tickwell REQUIRED)' \
        'tickwell_add_plugin(drift drift.c)' \
        'add_custom_target(try Tickwell::command run ${CMAKE_SOURCE_DIR}/world.ini --ticks 64' \
        '  --set plugin.drift.path=$<TARGET_FILE:drift> DEPENDS drift)'
    expect_status 0
    expect_in build/compile_commands.json "$(pkg-config --cflags-only-other tickwell | xargs)" \
        -fvisibility=hidden "${INSTALLED_PREFIX-$(moved includedir)}"
    run cmake --build build --target try
    expect_status 0
    expect_stderr "1 expired"
    [[ -f build/drift.so ]] || fail "the plugin's file is not drift.so"
}

test_only_a_version_that_is_there_is_found() {
    configure NONE 'find_package(Tickwell 1.0 REQUIRED)'
    expect_status 0
    configure NONE 'find_package(Tickwell 99 REQUIRED)'
    expect_status 1
    expect_stderr 'requested version "99"'
}

run_tests
