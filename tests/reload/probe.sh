# shellcheck shell=bash
# Small plugins and programs, written in the tests that use them.

# plugin DEFINITIONS INIT [FLAG...]: builds the plugin "probe", as probe.so or $OUTPUT.
plugin() {
    cat >probe.c <<END
#define _GNU_SOURCE
#include <dlfcn.h>
#include <tickwell.h>
#define SAY(...) tw_log(tw, TW_INFO, __VA_ARGS__)
#define STEP static void each_step(tw_context *tw, const tw_batch *batch)
static inline const char *own_file(void)
{
    static char here;
    Dl_info info;
    return dladdr(&here, &info) ? info.dli_fname : "";
}
$1
static tw_status init(tw_context *tw) { $2 return TW_OK; }
TW_STATELESS_PLUGIN("probe", "1", init, NULL);
END
    compile_plugin "${OUTPUT-probe.so}" probe.c -O0 -g -w "${@:3}"
    [[ -f world.ini ]] || printf '[plugin.probe]\npath = %s\n' "${OUTPUT-probe.so}" >world.ini
    mkdir -p private
    export TMPDIR=$PWD/private
}

# program DEFINITIONS MAIN [FLAG...]: its start() gives a started world with ./probe.so.
program() {
    cat >program.c <<END
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <tickwell.h>
#include <tickwell/embed.h>
static inline tw_world *start(void)
{
    tw_world *world = tw_world_new(NULL);
    if (tw_world_load_plugin(world, "./probe.so") || tw_world_start(world))
        exit(1);
    return world;
}
$1
int main(void) { $2 return 0; }
END
    compile_program program program.c -O0 -w "${@:3}"
}

run_world() {
    run "$TICKWELL" run --ticks 3 --headless "$@"
    expect_status 0
}

count_copies() {
    find private -maxdepth 1 -name 'tickwell-plugin-*' | wc -l
}

expect_no_copies() {
    expect_equal "$(count_copies) copies" "0 copies"
}
