# shellcheck shell=bash disable=SC2016 # $ORIGIN is for the dynamic loader
# A private copy stands in for its original: to the loader, to tools, and without staying behind.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"
. "$TEST_SOURCE_DIR/tests/reload/probe.sh"

RELOADABLE=(--set world.reload=yes)
SYSTEM='tw_system(tw, "s", TW_FIXED, NULL, each_step);'
# Reloads itself once, after the first step.
RELOAD='if (tw_step_number(tw) == 1) tw_request_reload(tw, "probe");'

# library FILE CODE [FLAG...]
library() {
    mkdir -p "${1%/*}"
    printf '#define _GNU_SOURCE\n#include <dlfcn.h>\n%s\n' "$2" | $CC -shared -fPIC -x c - -x none -o "$1" "${@:3}"
}

test_a_needed_library_runs_from_its_real_folder_and_finds_its_own_further_up() {
    library far/libfar.so 'int far(void) { return 40; }'
    library app/plugins/lib/libnear.so 'int far(void); int near(void) { return far() + 2; }
        const char *place(void) { static char c; Dl_info i; dladdr(&c, &i); return i.dli_fname; }' \
        -Lfar -lfar '-Wl,-rpath,$ORIGIN/../../../far'
    for tags in enable disable; do
        OUTPUT=app/plugins/probe.so plugin "int near(void); const char *place(void);
            STEP { $RELOAD SAY(\"%d from %s\", near(), place()); }" "$SYSTEM" \
            -Lapp/plugins/lib -lnear '-Wl,-rpath,/nowhere:${ORIGIN}/lib' -Wl,--$tags-new-dtags
        run_world "${RELOADABLE[@]}"
        expect_stderr 'reloaded plugin' "42 from $(pwd -P)/app/plugins/lib/libnear.so"
        expect_not_in "$STDERR" tickwell-plugin-
    done
}

test_origin_works_in_a_folder_that_no_run_path_can_spell() {
    library a:b/lib/libnear.so 'int near(void) { return 42; }'
    mkdir a:b/plugins
    OUTPUT=a:b/plugins/probe.so plugin 'int near(void);' 'SAY("got %d", near());' \
        -La:b/lib -lnear '-Wl,-rpath,$ORIGIN/../lib'
    run_world "${RELOADABLE[@]}"
    expect_stderr "got 42"
}

test_a_plugin_opens_a_library_through_origin_while_it_runs() {
    sanitized && skip "the sanitizer's dlopen has its own \$ORIGIN"
    library lib/late.so 'int late;'
    mkdir plugins
    OUTPUT=plugins/probe.so plugin '' 'SAY("found %d", !!dlopen("$ORIGIN/../lib/late.so", RTLD_NOW));'
    run_world "${RELOADABLE[@]}"
    expect_stderr "found 1"
}

test_a_crash_is_traced_through_a_debug_link_and_leaves_no_copy() {
    require objcopy addr2line
    ulimit -c 0
    plugin '#include <stdlib.h>
        STEP { abort(); }' "$SYSTEM" '-Wl,-rpath,$ORIGIN'
    objcopy --only-keep-debug probe.so probe.debug
    objcopy --strip-all --add-gnu-debuglink=probe.debug probe.so
    for place in . .debug; do
        mkdir -p $place
        [[ $place == . ]] || mv probe.debug $place
        run "$TICKWELL" run --ticks 3 --watch
        expect_status 134
        expect_match "$STDERR" 'each_step at .*probe\.c:[0-9]+'
        expect_no_copies
    done
}

test_a_plugin_that_calls_exit_leaves_no_copy_and_a_child_that_does_takes_none() {
    plugin '#include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        STEP { if (!fork()) exit(0); wait(NULL); exit(access(own_file(), R_OK) ? 1 : 7); }' "$SYSTEM"
    ASAN_OPTIONS=detect_leaks=0 run "$TICKWELL" run --ticks 3 --watch
    expect_status 7
    expect_no_copies
}

test_the_next_run_removes_the_copy_of_a_killed_one_but_not_of_a_live_one() {
    plugin '' 'SAY("started");'
    mkdir private/tickwell-plugin-others
    "$TICKWELL" run --watch 2>log &
    wait_until grep -qs started log
    run_world --watch
    expect_equal "$(count_copies)" 2
    kill -KILL $!
    wait $! || true
    run_world --watch
    expect_equal "$(ls private)" tickwell-plugin-others
    [[ -f probe.so && -f probe.c ]] || fail "the original's neighbours are gone"
}

test_a_build_copied_over_with_the_same_size_and_time_is_noticed() {
    plugin '' 'SAY("build 1");'
    OUTPUT=next.so plugin '' 'SAY("build 2");'
    touch -r probe.so next.so
    expect_equal "$(stat -c %s next.so)" "$(stat -c %s probe.so)"
    "$TICKWELL" run --watch 2>log &
    wait_until grep -qs "build 1" log
    cp -p next.so probe.so
    wait_until grep -qs "build 2" log
}

test_copies_that_are_asked_for_are_kept_for_a_day() {
    plugin "STEP { $RELOAD }" "$SYSTEM"
    TICKWELL_KEEP_PLUGINS=1 run_world --watch
    run_world --watch
    expect_equal "$(count_copies)" 2
    touch -d '25 hours ago' private/*/.tickwell-kept
    run_world --watch
    expect_no_copies
}

# The old build leaks, and works for long enough to be sampled.
build_leaky() {
    plugin "#include <stdlib.h>
        static void wasteful(void) { for (volatile int i = 0; i < ROUNDS; i++) {}
                                     for (int i = 0; i < 9; i++) *(volatile char *)malloc(77) = 0; }
        STEP { $RELOAD if (tw_step_number(tw) == 0) wasteful(); }" "$SYSTEM" \
        -DROUNDS="$1" '-Wl,-rpath,$ORIGIN'
    unset TICKWELL_KEEP_PLUGINS
}

test_valgrind_names_the_function_that_leaked() {
    require valgrind
    sanitized && skip "valgrind cannot run a sanitized program"
    build_leaky 0
    for reload in no yes; do
        run valgrind -q --leak-check=full "$TICKWELL" run --ticks 3 --set world.reload=$reload
        grep -q 'debuginfo reader' "$STDERR" && skip "this valgrind cannot read this compiler's output"
        expect_match "$STDERR" 'wasteful \(probe\.c:[0-9]+\)'
        expect_no_copies
    done
}

test_leak_sanitizer_names_the_function_that_leaked() {
    local flags=()
    sanitized || flags=(-fsanitize=leak)
    [[ $CFLAGS != *=thread* ]] || skip "ThreadSanitizer looks for no leaks"
    build_leaky 0
    program '' 'tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .flags = atoi(getenv("FLAGS"))));
        if (tw_world_load_plugin(world, "./probe.so") || tw_world_start(world)) return 1;
        for (int i = 0; i < 3; i++) tw_world_step(world);
        tw_world_free(world);' "${flags[@]}" || skip "this compiler has no LeakSanitizer"
    for FLAGS in 0 2; do
        FLAGS=$FLAGS run ./program
        expect_match "$STDERR" 'in wasteful .*probe\.(c|so)'
    done
}

test_a_copy_for_which_no_folder_can_be_made_is_refused_and_a_second_try_succeeds() {
    plugin '' ''
    program '#include <dlfcn.h>
        static int is_full = 1;
        char *mkdtemp(char *path)
        {
            return is_full ? NULL : ((char *(*)(char *))dlsym(RTLD_NEXT, "mkdtemp"))(path);
        }' 'tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
        if (tw_world_load_plugin(world, "./probe.so") != TW_BAD_INPUT) return 1;
        puts(tw_error(tw_world_context(world)));
        is_full = 0;
        if (tw_world_load_plugin(world, "./probe.so") || tw_world_start(world)) return 2;
        tw_world_free(world);'
    run ./program
    expect_status 0
    expect_stdout "probe.so: there is no place for a private copy; set TMPDIR"
}

test_perf_names_a_function_of_a_build_that_was_replaced() {
    require perf
    export HOME=$PWD
    perf record -q -e cpu-clock:u -o trial.data true || skip "perf may not record here"
    build_leaky 30000000
    run perf record -q -e cpu-clock:u "$TICKWELL" run --ticks 3 --watch
    run perf report --stdio
    expect_match "$STDOUT" 'probe\.so +\[\.\] wasteful'
}

run_tests
