# shellcheck shell=bash
# What a plugin's file means once it is loaded: its names, its build, its types, its arithmetic.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"
. "$TEST_SOURCE_DIR/tests/reload/probe.sh"

test_functions_and_variables_named_as_the_c_librarys_are_the_plugins_own() {
    plugin 'long timezone = 5; int optind = 6;
        int step(int n) { return n + 1; }    int advance(int n) { return n + 10; }
        int wait(int n) { return n + 100; }  int send(int n) { return n + 1000; }
        int (*pointer)(int) = send;          static int early;
        __attribute__((constructor)) static void first(void) { early = wait(7); }' \
        'SAY("%d %d %d %ld %d", step(advance(wait(send(0)))), pointer(1), early, timezone, optind);'
    for reload in no yes; do
        run_world --set world.reload=$reload
        expect_stderr "1111 1001 107 5 6"
        expect_no_copies
    done
}

test_a_retired_name_of_the_c_library_is_enough() {
    plugin 'int step(int n) { return n + 1; }' 'SAY("got %d", step(41));'
    run_world
    expect_stderr "got 42"
}

test_a_plugin_whose_names_are_free_runs_from_its_own_file() {
    plugin 'int unheard_of(void) { return 1; }' 'SAY("%d in %s", unheard_of(), own_file());'
    run_world
    expect_stderr "1 in $PWD/"
    expect_not_in "$STDERR" tickwell-plugin-
}

test_the_program_keeps_its_allocator_its_variables_and_weak_overrides() {
    plugin '#include <stdlib.h>
        extern int opterr;
        int update(void) { return 1; }
        __attribute__((weak)) int hook(void) { return 1; }
        void *calloc(size_t count, size_t size) { return NULL; }' \
        'void *block = calloc(1, 1);
        SAY("update %d, hook %d, opterr %d, block %d", update(), hook(), opterr, block != NULL);
        free(block);' -fno-builtin
    program 'extern int opterr; int update(void) { return 2; } int hook(void) { return 2; }' \
        'opterr = 9; tw_world_free(start());' -rdynamic
    run ./program
    expect_status 0
    expect_stderr "update 1, hook 2, opterr 9, block 1"
}

test_a_program_that_is_linked_with_a_plugin_shares_its_variables() {
    plugin 'int level = 1;' 'SAY("level %d", level);'
    program 'extern int level;' 'level = 3; tw_world_free(start());' "$PWD/probe.so"
    run ./program
    expect_stderr "level 3"
}

test_a_later_world_runs_the_present_build_though_the_old_one_is_still_loaded() {
    OUTPUT=next.so plugin '' 'SAY("second build");' -Wl,-z,nodelete
    program '' 'tw_world *first = start();
        if (getenv("CLOSE")) { tw_world_free(first); first = NULL; }
        if (rename("next.so", "probe.so")) return 1;
        tw_world_free(start()); tw_world_free(first);'
    cp next.so second.so
    for setting in CLOSE=1 OPEN=1; do
        plugin '' 'SAY("first build");' -Wl,-z,nodelete
        cp second.so next.so
        run env $setting ./program
        expect_status 0
        expect_stderr "first build" "second build"
        expect_no_copies
    done
}

test_a_later_world_has_the_statics_of_a_cpp_plugins_present_build() {
    require "${CXX:-c++}"
    for word in first second; do
        # shellcheck disable=SC2046 # a list of words
        "${CXX:-c++}" -std=c++17 -shared -fPIC -DWORD="\"$word\"" -o $word.so \
            "$TEST_SOURCE_DIR/tests/reload/fixtures/greeter.cpp" $(pkg-config --cflags --libs tickwell)
    done
    mv first.so probe.so
    program '' 'tw_world_free(start());
        if (rename("second.so", "probe.so")) return 1;
        tw_world_free(start());'
    run ./program
    expect_stderr "greeter: first" "greeter: second"
}

test_worlds_share_a_file_that_has_not_changed() {
    plugin 'static int inits;' 'SAY("init %d", ++inits);'
    program '' 'tw_world *first = start(); tw_world_free(start()); tw_world_free(first);'
    run ./program
    expect_stderr "init 1" "init 2"
}

# The program registers Load and the event "load.seen" with one field, and then reloads next.so.
reload_beside_registered_types() {
    program 'typedef struct { int32_t kg; } Load; TW_TYPE(Load, kg); TW_EVENT(Seen, "load.seen", Load);' \
        'tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
        tw_component(tw_world_context(world), Load);
        tw_event(tw_world_context(world), Seen);
        if (tw_world_load_plugin(world, "./probe.so") || tw_world_start(world) ||
            rename("next.so", "probe.so")) return 1;
        puts(tw_world_reload(world, NULL) ? "refused" : "accepted");
        const tw_status status = tw_world_step(world);
        tw_world_free(world);
        return status;'
    run ./program
    expect_status 0
}

test_a_build_that_uses_a_type_in_another_layout_is_refused_and_the_world_goes_on() {
    local get='typedef struct { FIELD kg; } Load; TW_TYPE(Load, kg);
        STEP { tw_spawn_with(tw, tw_default(Load)); }'
    local post='typedef struct { FIELD kg; } Mass; TW_TYPE(Mass, kg); TW_EVENT(Seen, "load.seen", Mass);
        STEP { tw_post(tw, Seen, &(Mass){1}); }'
    local system='tw_system(tw, "s", TW_FIXED, NULL, each_step);'

    for flag in -O2 -Wl,-z,norelro; do
        plugin "$get" "$system" -DFIELD=int32_t $flag
        OUTPUT=next.so plugin "$get" "$system" -DFIELD=float $flag
        reload_beside_registered_types
        expect_stdout refused
        expect_stderr 'the new build of plugin "probe" has component "Load" in another layout' kg
    done
    plugin '' ''
    OUTPUT=next.so plugin "$post" "$system" -DFIELD=int64_t
    reload_beside_registered_types
    expect_stdout refused
    expect_stderr 'has event "load.seen" in another layout'
}

test_a_private_type_with_the_name_of_a_component_does_not_stop_a_reload() {
    plugin 'typedef struct { double tons; } Load; TW_TYPE(Load, tons);' \
        'SAY("%s", tw_find_field(TW_TYPE_OF(Load), "tons")->name);'
    cp probe.so next.so
    reload_beside_registered_types
    expect_stdout accepted
}

# Links as -Ofast did before gcc 13, and also changes the rounding, when loaded and when unloaded.
build_careless() {
    local fast
    fast=$($CC -print-file-name=crtfastmath.o)
    [[ -f $fast ]] || skip "this compiler has no crtfastmath.o"
    plugin '#include <fenv.h>
        __attribute__((constructor, destructor)) static void up(void) { fesetround(FE_UPWARD); }' \
        '' "$fast"
}

ARITHMETIC='static void compute(void) { volatile float tiny = 0x1p-126F, one = 1;
    volatile float half = tiny / 2, sum = one + 0x1p-30F;
    printf("%s, %s\n", half * 2 == tiny ? "gradual" : "flushed", sum == 1 ? "nearest" : "up"); }'

test_loading_and_unloading_a_fast_math_plugin_leaves_arithmetic_alone() {
    build_careless
    program "$ARITHMETIC" 'tw_world *world = start(); compute(); tw_world_free(world); compute();'
    run ./program
    expect_equal "$(uniq -c "$STDOUT" | xargs)" "2 gradual, nearest"
}

test_so_does_a_fast_math_library_that_an_init_opens() {
    OUTPUT=careless.so build_careless
    plugin '' 'if (!dlopen("./careless.so", RTLD_NOW)) return TW_FAILED;'
    program "$ARITHMETIC" 'tw_world *world = start(); compute(); tw_world_free(world);'
    run ./program
    expect_equal "$(<"$STDOUT")" "gradual, nearest"
}

test_workers_compute_in_the_mode_of_the_thread_that_ticks() {
    program '#include <fenv.h>
        #include <sched.h>
        #include <stdatomic.h>
        #include <unistd.h>
        typedef struct { int32_t n; } Cell; TW_TYPE(Cell, n);
        static atomic_int wanted, wrong, on_workers;
        static void job(tw_context *tw, const tw_batch *batch) {
            wrong += fegetround() != wanted;
            on_workers += gettid() != getpid();
            while (!on_workers) sched_yield();
        }' \
        'tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .threads = 2));
        tw_context *tw = tw_world_context(world);
        tw_component(tw, Cell);
        tw_register_system(tw, TW_DESC(tw_system_desc, .name = "job", .query = "Cell", .run = job,
                                       .flags = TW_PARALLEL));
        for (int i = 0; i < 100000; i++) tw_spawn_with(tw, tw_default(Cell));
        alarm(60);
        if (tw_world_start(world)) return 1;
        for (int i = 0; i < 2; i++) {
            on_workers = 0;
            fesetround(i ? FE_TONEAREST : FE_UPWARD);
            wanted = fegetround();
            if (tw_world_step(world)) return 1;
        }
        tw_world_free(world);
        return wrong != 0;'
    run ./program
    expect_status 0
}

run_tests
