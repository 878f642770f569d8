# shellcheck shell=bash
# How autogen.sh installs packages, on a pretend machine whose PATH holds only stand-ins.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# machine USER_ID [MISSING_LIBRARY]
machine() {
    mkdir bin
    for program in dirname env grep cat; do
        ln -s "$(command -v $program)" bin/
    done
    for program in gcc g++ make autoreconf automake libtoolize mpirun; do
        stand_in $program true
    done
    stand_in id "echo $1"
    stand_in pkg-config "[ \"\$2\" != '${2-}' ]"
    stand_in dpkg-query 'echo install ok installed'
    stand_in apt-get "echo apt-get \"\$*\" >>'$PWD/calls'"
    stand_in sudo "echo sudo >>'$PWD/calls'; exec \"\$@\""
    : >calls
}

autogen() {
    run env PATH="$PWD/bin" /bin/sh "$TEST_SOURCE_DIR/autogen.sh" "$@"
}

test_a_complete_machine_is_left_alone() {
    machine 0
    autogen --packages
    expect_status 0
    expect_equal "$(<calls)" ""
}

test_root_installs_only_what_is_missing_and_says_which() {
    machine 0 jansson
    rm bin/automake
    autogen --packages
    expect_status 0
    expect_stderr "Installing: automake libjansson-dev"
    expect_match calls "install .*recommends automake libjansson-dev$"
    expect_not_in calls sudo
}

test_other_users_go_through_sudo() {
    machine 1000 sleef
    autogen --packages
    expect_status 0
    expect_in calls sudo libsleef-dev
}

test_without_apt_what_is_needed_is_named() {
    machine 0 sleef
    rm bin/apt-get
    autogen --packages
    expect_status 1
    expect_stderr "Install these" libsleef-dev
}

test_without_sudo_what_is_needed_is_named() {
    machine 1000 check
    rm bin/sudo
    autogen --packages
    expect_status 1
    expect_stderr "equivalents: check"
}

test_an_optional_library_that_cannot_be_installed_is_no_failure() {
    machine 0 sdl2
    stand_in apt-get false
    autogen --packages
    expect_status 0
    expect_stderr "Optional" libsdl2-dev
}

test_an_unknown_option_is_bad_usage() {
    machine 0
    autogen --rnu
    expect_status 2
    expect_stderr "Usage"
}

run_tests
