# shellcheck shell=bash
# Today's library against the kept headers of release 1.0.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

kept=$TEST_SOURCE_DIR/tests/abi/1.0/include
sdk=$TEST_SOURCE_DIR/sdk

# run_veteran INCLUDE_FOLDER: builds the plugin with those headers and no others of Tickwell's.
run_veteran() {
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -shared -fPIC -I"$1" "$TEST_SOURCE_DIR/tests/abi/veteran.c" -o veteran.so \
        $(pkg-config --libs tickwell)
    printf '[plugin.%s]\n' motion spatial veteran >world.ini
    run "$TICKWELL" run --ticks 20
    expect_status 0
    expect_equal "$(<"$STDERR")" "veteran: Blast hit 1 in step 9"
}

test_a_plugin_built_with_the_kept_headers_runs() {
    run_veteran "$kept"
}

test_its_source_still_builds_with_todays_headers() {
    run_veteran "$sdk"
}

# Stands in for a later release: the files that check a caller's sizes are built with an SDK whose
# growable structs each have one more field.
test_the_kept_descriptors_are_accepted_once_the_structs_have_grown() {
    local host=$TEST_SOURCE_DIR/host
    mkdir -p grown/tickwell
    cp "$sdk"/*.h grown
    for header in "$sdk"/tickwell/*.h; do
        sed -E 's/^\} (tw_type|tw_allocator|tw_plugin_desc);/const void *added; &/' "$header" \
            >"grown/tickwell/${header##*/}"
    done
    expect_equal "$(cat grown/tickwell/*.h | grep -c 'const void .added; }')" 3
    cat >old.c <<'END'
#include <stdlib.h>
#include <tickwell/embed.h>
typedef struct Old { float x; } Old;
TW_TYPE(Old, x);
TW_PLUGIN("old", "1.0", Old, NULL, NULL);
static void *allocate(void *data, size_t alignment, size_t bytes) { return aligned_alloc(alignment, bytes); }
static void *resize(void *data, void *block, size_t bytes) { return realloc(block, bytes); }
static void release(void *data, void *block) { free(block); }
const tw_allocator old_allocator = {sizeof old_allocator, 0, NULL, allocate, resize, release};
END
    cat >later.c <<'END'
#include "plugin/library.h"
#include "reflect/layout.h"
#include <assert.h>
#include <dlfcn.h>
#include <tickwell/embed.h>
int main(void)
{
    struct error error;
    const struct library *library = library_open("./old.so", NULL, false, &error);
    tw_plugin_desc plugin;
    assert(library && library->entry->size < sizeof plugin);
    assert(descriptor_read(&plugin, sizeof plugin, library->entry) && !plugin.added);
    assert(plugin.state->size < sizeof(tw_type) && layout_check(plugin.state, &error) == TW_OK);
    const tw_type *copy = layout_copy(plugin.state);
    assert(copy && !copy->added && library_declares(library, copy));
    const tw_allocator *allocator = dlsym(library->handle, "old_allocator");
    assert(allocator->size < sizeof *allocator && tw_set_allocator(allocator) == TW_OK);
}
END
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -shared -fPIC -I"$kept" old.c -o old.so
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -D_GNU_SOURCE -Igrown -I"$host" later.c "$host"/reflect/{enums,layout}.c \
        "$host"/base/{array,descriptor,error,map,memory,text}.c "$host"/io/{file,path}.c \
        "$host"/plugin/{elf_file,keeping,library,origin,own_names,private_copy,residence,temporary_folder}.c \
        -o later $(pkg-config --cflags --libs libxxhash) -lm -ldl
    run ./later
    expect_status 0
}

constants_in() {
    grep -rhoE --include='*.h' 'TW_[A-Z0-9_]+ = -?[0-9]+|define TW_[A-Z_]+ "[^"]*"' "$1" | sort -u
}

# Flags and event names are compiled into plugins, and no function's type shows them to abidiff.
test_constants_keep_their_values() {
    constants_in "$kept" >old
    expect_in old 'TW_PARALLEL = 1' '"frame.ready"'
    expect_equal "$(constants_in "$sdk" | comm -23 old -)" ""
}

# The macros reach these through a context, so no function's type shows them either.
test_the_shortcuts_keep_their_layout() {
    local header=tickwell/shortcuts.h structs='/^typedef struct/,/^}/{s|/\*.*||;s/ *$//;p}'
    sed -n "$structs" "$kept/$header" >old
    expect_in old 'size_t room;' 'tw_tray_ changes;'
    sed '/^typedef struct tw_\(reader\|reader_bounds\|loans\)_ /,/^}/d' "$sdk/$header" >new # those of 1.1
    expect_equal "$(sed -n "$structs" new)" "$(<old)"
}

test_the_version_script_lists_what_the_headers_declare() {
    expect_equal "$(grep -oE 'tw_[a-z0-9_]+' "$sdk/tickwell.map" | sort)" \
        "$(sed -n 's/^TW_API [^(]*\b\(tw_[a-z0-9_]*\)(.*/\1/p' "$sdk"/tickwell/*.h | sort)"
}

# Padding could not become a field later: old callers leave it unset.
test_no_struct_of_the_sdk_has_implicit_padding() {
    [[ $(getconf LONG_BIT) == 64 ]] || skip "the layouts are for 64-bit systems"
    printf '#include "%s"\n' "$sdk"/tickwell/*.h >all.c
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -fsyntax-only -Wpadded -Werror all.c
}

run_tests
