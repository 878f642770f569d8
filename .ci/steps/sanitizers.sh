# shellcheck shell=bash

sanitized_tests() {
    configure_sanitized
    run_make check
}

check_suite sanitizers sanitized_tests
