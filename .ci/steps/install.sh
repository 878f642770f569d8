# shellcheck shell=bash
# What a user gets from `make install`, here from the other compiler and with no optional library.

PREFIX=$WORK/prefix

install_in_parallel() {
    rm -rf "$PREFIX"
    configure_in install --prefix="$PREFIX" "${CORE_ONLY[@]}" CC=clang CFLAGS= \
        >"$WORK/install-summary"
    run_make install
}

dump_pond() {
    "$@" --ticks 120 --headless --dump -
}

installed_pond_runs_from_any_folder() {
    cd /
    dump_pond env -i "$PREFIX/bin/tickwell" run "$PREFIX/share/tickwell/world.ini" \
        >"$WORK/pond-clang.json"
    [[ -s $WORK/pond-clang.json ]]
}

# This build has no MPI.
the_continent_is_installed_beside_the_pond() {
    env -i "$PREFIX/bin/tickwell" run "$PREFIX/share/tickwell/continent.ini" --ticks 2 \
        --set plugin.shard.enabled=no --set plugin.continent.agents=100 >"$WORK/continent.csv"
    grep -F step,susceptible,infected,recovered "$WORK/continent.csv"
}

gcc_gives_the_same_pond() {
    [[ -x build/.libs/tickwell ]] || ./autogen.sh --run
    dump_pond build/test-env tickwell run config/world.ini | cmp - "$WORK/pond-clang.json"
}

the_manual_is_installed() {
    diff <(cd docs && ls -- *.md *.png *.svg) <(ls -I index.md -I examples -I reference "$PREFIX/share/doc/tickwell")
    grep -F '](tutorial.md)' "$PREFIX/share/doc/tickwell/index.md"
    ls "$PREFIX/share/doc/tickwell/reference/index.html"
    "$PREFIX/share/doc/tickwell/examples/run.sh" nearby
    ls "$PREFIX"/share/man/{man1/tickwell.1,man5/world.ini.5}
}

the_links_of_the_installed_manual_lead_somewhere() {
    cd "$PREFIX/share/doc/tickwell"
    grep -ohE '\]\([^)#:]+[)#]' -- *.md | sed 's/^](//; s/.$//' | sort -u | xargs ls -d
}

summary_says_what_was_left_out() {
    grep -F 'sdl plugin        no (--without-sdl)' "$WORK/install-summary"
    grep -F 'inspector plugin  no (--without-microhttpd)' "$WORK/install-summary"
    grep -F 'network play      no (--without-enet)' "$WORK/install-summary"
    grep -F 'shard plugin      no (--without-mpi)' "$WORK/install-summary"
}

exports() {
    nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }'
}

library_exports_only_its_api() {
    local symbols
    symbols=$(exports "$PREFIX/lib/libtickwell.so")
    ! grep -Ev '^tw_[a-z0-9_]+@@TICKWELL_' <<<"$symbols"
}

each_plugin_exports_one_symbol() {
    local plugin count
    for plugin in "$(pkg-config --variable=plugindir tickwell)"/*.so; do
        count=$(exports "$plugin" | wc -l)
        echo "$plugin exports $count"
        ((count == 1))
    done
}

example_builds_outside_the_tree() {
    TEST_SOURCE_DIR=$SOURCE TICKWELL=$PREFIX/bin/tickwell CC=cc bash tests/install/example.sh
}

cmake_finds() {
    INSTALLED_PREFIX=$1 TEST_SOURCE_DIR=$SOURCE TICKWELL=$1/bin/tickwell CC=cc \
        bash tests/install/cmake.sh
}

cmake_finds_a_copy_of_the_install() {
    rm -rf "$WORK/moved"
    cp -a "$PREFIX" "$WORK/moved"
    cmake_finds "$WORK/moved"
}

no_libtool_archive_is_installed() {
    ! find "$PREFIX" -name '*.la' | grep .
}

# Whatever else make can build there must be ignored too, which takes no building to see.
a_build_in_the_source_tree_leaves_git_clean() {
    rm -rf "$WORK/clone"
    mkdir "$WORK/clone"
    git ls-files -z | tar -c --null --ignore-failed-read -T - | tar -x -C "$WORK/clone"
    cd "$WORK/clone"
    git init -q
    git add -f .
    unset CONFIG_SHELL # so that one build has the shell that a user's has
    ./autogen.sh
    ./configure --quiet CFLAGS=-O0
    run_make check check_PROGRAMS=tests/render/adapter.test check_LTLIBRARIES= \
        TESTS='tests/render/adapter.test tests/install/example.sh'
    ! {
        git status --porcelain | grep -v '^A  '
        make_value '$(check_PROGRAMS) $(EXTRA_PROGRAMS) $(BUILT_SOURCES) $(CLEANFILES)' |
            xargs git check-ignore --verbose --non-matching | grep '^::'
        true
    } | grep .
}

uninstall_leaves_no_file() {
    run_make -C "$WORK/install" uninstall
    ! find "$PREFIX" ! -type d | grep .
}

export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
check "make -j install" install_in_parallel
if ((status == 0)); then
    check "the installed pond runs from any folder" installed_pond_runs_from_any_folder
    check "the continent is installed beside the pond" the_continent_is_installed_beside_the_pond
    check "configure's summary says what was left out" summary_says_what_was_left_out
    check "the manual is installed" the_manual_is_installed
    check "the links of the installed manual lead somewhere" the_links_of_the_installed_manual_lead_somewhere
    check "gcc and clang builds give the same pond" gcc_gives_the_same_pond
    check "the library exports only tw_*, versioned" library_exports_only_its_api
    check "each plugin exports one symbol" each_plugin_exports_one_symbol
    check "the example builds outside the tree, as C and C++" example_builds_outside_the_tree
    check "CMake finds the install and builds a plugin" cmake_finds "$PREFIX"
    check "CMake finds a copy of the install" cmake_finds_a_copy_of_the_install
    check "no .la file is installed" no_libtool_archive_is_installed
    check "make uninstall leaves no file" uninstall_leaves_no_file
fi
if [[ -e .git ]]; then
    check "a build in the source tree leaves git status clean" \
        a_build_in_the_source_tree_leaves_git_clean
else
    record SKIP "a build in the source tree leaves git status clean: this is no clone"
fi
