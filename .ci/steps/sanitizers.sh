# shellcheck shell=bash

sanitized_tests() {
    configure_in address \
        CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'
    # A status of their own, so that a test which expects 1 cannot pass on a report.
    export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
    export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
    run_make check
}

check_suite sanitizers sanitized_tests
