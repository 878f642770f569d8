# shellcheck shell=bash
# Today's library and headers against the kept headers of each release.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

kept=$TEST_SOURCE_DIR/tests/abi/1.0/include
sdk=$TEST_SOURCE_DIR/sdk
releases=("$TEST_SOURCE_DIR"/tests/abi/[0-9]*/include)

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

test_the_examples_of_1_0_take_a_spatial_service_of_1_0() {
    cat >spatial.c <<'END'
#include <tickwell/plugins/spatial.h>
static spatial_grid open_grid(tw_context *tw, const spatial_service *table, const char *terms, float cell)
{
    tw_log(tw, TW_INFO, "opened with a table of %d", (int)(sizeof *table / sizeof table->open));
    return (spatial_grid){1};
}
static void close_grid(tw_context *tw, const spatial_service *table, spatial_grid grid) {}
static const spatial_service service = {open_grid, close_grid};
static tw_status init(tw_context *tw) { return tw_offer(tw, SPATIAL_SERVICE, SPATIAL_VERSION, &service); }
TW_STATELESS_PLUGIN("spatial", "1.0", init, NULL);
END
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -shared -fPIC -I"$kept" spatial.c -o spatial.so
    for world in world epidemic; do
        run "$TICKWELL" check "$TEST_SOURCE_DIR/config/$world.ini" --headless \
            --set plugin.spatial.path=./spatial.so
        expect_status 0
        expect_stderr "opened with a table of 6"
    done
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
        "$host"/base/{array,descriptor,error,map,memory,text}.c "$host"/io/{file,path,utf16}.c \
        "$host"/plugin/{elf_file,keeping,library,origin,own_names,private_copy,residence,temporary_folder}.c \
        -o later $(pkg-config --cflags --libs libxxhash) -lm -ldl
    run ./later
    expect_status 0
}

constants_in() {
    grep -rhoE --include='*.h' -e 'TW_[A-Z0-9_]+ = [^,}/]*[^,}/ ]' -e 'define [A-Z_]+ ("[^"]*"|[0-9]+)' \
        -e '^TW_(EVENT|SIGNAL)\([^)]*\)' "$1"/tickwell | grep -v 'TW_VERSION_\|TW_UNUSED' | sort -u
}

# Flags and names are compiled into plugins, and no function's type shows them to abidiff.
test_constants_keep_their_values() {
    local release
    constants_in "$sdk" >new
    for release in "${releases[@]}"; do
        constants_in "$release" >old
        expect_in old 'TW_PARALLEL = 1' '"frame.ready"' 'SPATIAL_VERSION 1'
        expect_equal "$(comm -23 old new)" ""
    done
}

# members_in INCLUDE_FOLDER
members_in() {
    printf '#include "%s"\n' "$1"/tickwell/*.h "$1"/tickwell/plugins/*.h >all.c
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -E -I"$1" all.c |
        awk -v folder="$1" -f "$TEST_SOURCE_DIR"/tests/abi/growing.awk \
            -f "$TEST_SOURCE_DIR"/tests/abi/members.awk | sort
}

# Nor does any show the structs of the inline code, the bundled components or the services.
test_structs_keep_their_layout() {
    local release
    members_in "$sdk" >new
    for release in "${releases[@]}"; do
        members_in "$release" >old
        expect_in old 'tw_entity 2: uint32_t generation' 'tw_shortcuts_ ends' 'spatial_service 6: void'
        expect_equal "$(comm -23 old new)" ""
    done
}

test_a_struct_may_grow_only_at_its_end_and_only_if_it_says_so() {
    members_in "$sdk" >old
    mkdir edited
    cp -R "$sdk"/tickwell* edited
    sed -i 's/^} \(tw_reader_\|tw_batch\);/void *added; &/' edited/tickwell/*.h
    sed -i 's/^struct tw_stats {/& void *added;/' edited/tickwell/plugins/stats.h
    expect_equal "$(members_in "$PWD/edited" | comm -23 old - | cut -d ' ' -f 1 | uniq | xargs)" \
        "tw_reader_ tw_stats"
}

# functions_in INCLUDE_FOLDER
functions_in() {
    sed -n 's/^TW_API [^(]*\b\(tw_[a-z0-9_]*\)(.*/\1/p' "$1"/tickwell/*.h | sort
}

# symbols_up_to VERSION: those in its node of the version script, and in the earlier nodes.
symbols_up_to() {
    sed -n "p; /^TICKWELL_$1 {/,/^}/ { /^}/q }" "$sdk/tickwell.map" | grep -oE 'tw_[a-z0-9_]+' | sort
}

# version_of INCLUDE_FOLDER
version_of() {
    sed -n 's/^#define TW_VERSION_M[A-Z]* //p' "$1/tickwell/core.h" | paste -sd .
}

test_each_function_is_under_the_version_that_first_declared_it() {
    local release
    for release in "${releases[@]}" "$sdk"; do
        expect_in "$sdk/tickwell.map" "TICKWELL_$(version_of "$release") {"
        expect_equal "$(diff <(symbols_up_to "$(version_of "$release")") <(functions_in "$release"))" ""
    done
}

# A function's comment is the last one above it that starts a line.
test_each_later_function_names_its_version() {
    awk '
        FILENAME ~ /map$/ {
            if (sub(/^TICKWELL_/, "")) version = $1
            else if (sub(/;/, "") && version != "1.0") since[$1] = "Since " version "."
            next
        }
        /^\/\*/ { comment = ""; is_open = 1 }
        is_open { is_open = !/\*\//; sub(/^ \*/, ""); comment = comment $0; next }
        /^TW_API / && match($0, /tw_[a-z0-9_]+\(/) && (name = substr($0, RSTART, RLENGTH - 1)) in since {
            print name, index(comment, since[name]) ? "has" : "lacks", since[name]
        }' "$sdk/tickwell.map" "$sdk"/tickwell/*.h >comments
    expect_in comments "tw_shuffled has Since 1.1."
    expect_equal "$(grep lacks comments)" ""
}

test_the_version_is_the_same_everywhere() {
    local version page
    version=$(version_of "$sdk")
    run "$TICKWELL" --version
    expect_stdout " $version."
    expect_equal "$(pkg-config --modversion tickwell | cut -d . -f 1,2)" "$version"
    # libtool names the file after the soname's number, and how many releases have added to it.
    expect_equal "$(basename "$(realpath "$TEST_BUILD_DIR/.libs/libtickwell.so")" | cut -d . -f 3,4)" "$version"
    for page in "$TEST_SOURCE_DIR"/docs/*.[15]; do
        expect_match "$page" "^\.TH .* \"Tickwell $version\""
    done
    expect_equal "$(grep -rhE '^TW_[A-Z_]*PLUGIN' "$TEST_SOURCE_DIR/plugins" --include='*.c' |
        cut -d '"' -f 4 | sort -u)" "$version"
}

# Padding could not become a field later: old callers leave it unset.
test_no_struct_of_the_sdk_has_implicit_padding() {
    [[ $(getconf LONG_BIT) == 64 ]] || skip "the layouts are for 64-bit systems"
    printf '#include "%s"\n' "$sdk"/tickwell/*.h >all.c
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -fsyntax-only -Wpadded -Werror all.c
}

run_tests
