# shellcheck shell=bash

# shellcheck disable=SC2016 # make expands these
thread_tests() {
    configure_in thread --enable-assertions DOXYGEN= CFLAGS='-O1 -g1 -fsanitize=thread'
    if [[ -z $(make_value '$(THREAD_TESTS)') ]]; then
        echo "THREAD_TESTS lists no test"
        return 1
    fi
    export TSAN_OPTIONS=halt_on_error=1
    run_make check check_PROGRAMS='$(filter %.test,$(THREAD_TESTS))' TESTS='$(THREAD_TESTS)'
}

check_suite threads thread_tests
