# shellcheck shell=bash

all_c_is_formatted() {
    sources '*.[ch]' | xargs clang-format --dry-run --Werror
}

check "clang-format" all_c_is_formatted
