#!/usr/bin/env bash
# Starting a world on several ranks from scenes and snapshots.
. "$TEST_SOURCE_DIR/tests/shard/runs.sh"

test_a_scene_and_a_spawner_need_no_change() {
    cat >scene.json <<'END'
{"prefabs": {"spark": {"components": {"Position": {}, "Velocity": {}}}},
 "entities": {
  "west": {"components": {"Position": {"x": -9},
    "Spawner": {"prefab": "spark", "rate": 120, "radius": 2, "speed": 90}}},
  "east": {"components": {"Position": {"x": 9},
    "Spawner": {"prefab": "spark", "rate": 60, "radius": 2, "speed": 90}}},
  "stone": {"components": {"Position": {"y": 3}}},
  "nowhere": {"children": {"signpost": {"components": {"Position": {}}}}}}}
END
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.motion]' '[plugin.spawner]' \
        '[plugin.stats]' 'measure.all = count Position' >world.ini
    same_on_all 3 --ticks 20
    expect_in 1.txt "65 entities"
    expect_not_in "$STDERR" "become one"
}

# A plugin that logs how many entities its rank has as the start hooks end.
make_teller() {
    cat >teller.c <<'END'
#include <tickwell.h>
static void tell(tw_context *tw) { tw_log(tw, TW_WARNING, "made %zu.", tw_entity_count(tw)); }
static tw_status init(tw_context *tw) { return tw_on_start(tw, tell); }
TW_STATELESS_PLUGIN("teller", "1.0", init, NULL);
END
    compile_plugin teller.so teller.c
}

test_each_rank_scatters_only_its_share() {
    cat >scene.json <<'END'
{"worldEntity": "world",
 "prefabs": {"ant": {"components": {"Position": {}, "Velocity": {"x": 30}}},
             "nest": {"components": {"Position": {}}, "children": {"door": {}}}},
 "entities": {"world": {"components": {"MotionBounds": {"width": 9, "height": 9, "wrap": true}}}}}
END
    make_teller
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.motion]' '[plugin.spawner]' \
        'scatter.ant = 300' 'scatter.nest = 30' '[plugin.teller]' '[plugin.stats]' \
        'measure.spread = deviation Position.x' >world.ini
    same_on_all 3 --ticks 5
    expect_in 1.txt "361 entities"
    expect_equal "$(grep -c 'made 121\.' "$STDERR")" 3
    expect_not_in "$STDERR" "become one"
    expect_equal "$(last_cell 3.csv spread | cut -c1-2)" 2.
}

# A far barn that only the prefab refers to, and flies with equal legs, of which many die.
test_prefabs_keep_their_references_and_equal_children_their_ids() {
    cat >scene.json <<'END'
{"prefabs": {"fly": {"components": {"Position": {}, "Home": {"at": "barn"}},
                     "children": {"leg": {"count": 4}}}},
 "entities": {"barn": {"components": {"Position": {"x": -50}}}, "registry": {},
              "field": {"count": 9, "components": {"Position": {"x": 9}}},
              "dung": {"tags": ["Dung"], "components": {"Position": {"x": 50}}}}}
END
    compile_plugin flies.so "$TEST_SOURCE_DIR/tests/shard/fixtures/flies.c"
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.flies]' '[plugin.stats]' \
        'measure.flies = count Home' >world.ini
    same_on_all 2 --ticks 12
    on 2 --ticks 2 --save early
    on 1 --ticks 10 --load early --dump end.json
    outcome resumed.txt
    expect_same 1.txt resumed.txt
    expect_equal "$(grep -o '"at": "[a-z]*"' end.json | sort | uniq -c | xargs)" "8 at: barn"
}

# A row of houses of which each refers to one far away, and a world.ini that counts the scene's tag.
write_village() {
    local i
    {
        echo '{"entities": {"register": {"children": {"page": {}}},'
        for ((i = 0; i < 60; i++)); do
            echo "\"house$i\": {\"components\": {\"Position\": {\"x\": $((i * 7 % 60))}, \"Velocity\":
                {\"x\": $((i % 5 * 60))}, \"Home\": {\"at\": \"house$(((i + 31) % 60))\"}}},"
        done
        echo '"vane": {"parent": "house0", "tags": ["gilded"]}}}'
    } >scene.json
    compile_plugin village.so "$TEST_SOURCE_DIR/tests/shard/fixtures/village.c"
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.motion]' '[plugin.village]' \
        '[plugin.stats]' 'measure.gilded = count gilded' 'measure.letters = sum Home.letters' >world.ini
}

test_each_rank_makes_only_its_share_of_a_scene_and_hands_it_over_before_the_start_hooks() {
    write_village
    same_on_all 3 --ticks 6
    expect_equal "$(last_cell 3.csv gilded) $(last_cell 3.csv letters)" "1 300"
    expect_equal "$(grep -c -E 'made (19|20|21) of the scene' "$STDERR")" 3
    expect_equal "$(grep -c 'starts with 20 houses and the register' "$STDERR")" 3
    expect_not_in "$STDERR" "become one"
}

test_a_dump_and_a_save_of_a_scene_start_alike_on_any_number_of_ranks() {
    write_village
    on 1 --ticks 5
    outcome whole.txt
    on 2 --ticks 2 --save early
    on 3 --ticks 3 --load early
    outcome resumed.txt
    expect_same whole.txt resumed.txt
    on 1 --ticks 2 --dump dump.json
    same_on_all 2 --ticks 3 --set world.scenes=dump.json
    expect_equal "$(grep -c 'houses and the register' "$STDERR")" 2
}

test_a_scene_in_utf16_starts_alike_and_needs_a_scratch_folder() {
    write_village
    on 1 --ticks 2
    outcome narrow.txt
    iconv -f UTF-8 -t UTF-16 scene.json >wide.json
    on 2 --ticks 2 --set world.scenes=wide.json
    outcome wide.txt
    expect_same narrow.txt wide.txt
    launch -n 2 env TMPDIR="$PWD/missing" "$TICKWELL" run --ticks 2 --set world.scenes=wide.json
    expect_status 2
    expect_stderr "wide.json: cannot convert it from UTF-16 in the folder $PWD/missing: No such"
}

test_a_mistake_in_the_share_of_one_rank_ends_all_with_its_place() {
    write_village
    sed -i 's/"at": "house29"/"at": "nowhere"/' scene.json
    on 2 --ticks 1
    expect_status 2
    expect_stderr 'scene.json:119: entities.house58.components.Home.at: no entry' 'rank 1 could not start'
}

test_warnings_name_the_lines_of_the_file_on_every_rank() {
    write_village
    sed -i -e '1s/{"page": {}}/{"page": {"tags": ["tw_local"]}}/' \
        -e '$s/}}}$/, "components": {"Glow": {}}}},\n"author": 1}/' scene.json
    on 2 --ticks 0 --set world.unknown_components=skip --save early
    expect_status 0
    expect_stderr 'scene.json:122: entities.vane.components.Glow: unknown'
    expect_equal "$(grep -o 'scene.json:[0-9]*: author' "$STDERR" | sort -u)" 'scene.json:123: author'
    sed -i 's/"author": 1/&,/' scene.json
    on 2 --ticks 0 --set world.unknown_components=skip --load early
    expect_stderr 'going on without the local entities'
    expect_equal "$(grep -o 'scene.json:[0-9]*:' "$STDERR" | sort -u)" 'scene.json:123:'
}

test_a_parent_that_could_mean_an_entry_of_another_rank_is_refused() {
    echo '{"entities": {"a": {"count": 1}, "b": {"count": 8}, "/a": {},
        "pup": {"parent": "/a", "children": {"flea": {}}}}}' >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' >world.ini
    on 2 --ticks 0
    expect_status 2
    expect_stderr 'the "parent" of the entry "pup" could mean two entries'
}

# make_crier FIELDS FILE: a plugin that sends the world a message in each step, and
# becomes next.so if there is one.
make_crier() {
    cat >crier.c <<END
#include <stdio.h>
#include <tickwell/plugins/shard.h>
#include <tickwell/run.h>
typedef struct { int32_t $1; } Cry;
TW_TYPE(Cry, $1);
static void hear(tw_context *tw, const tw_events *events)
{
    tw_log(tw, TW_WARNING, "heard %d.", tw_payload(events, Cry)->loud);
}
static void cry(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_shard *shard = tw_use(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, tw_shard);

    tw_shard_send(tw, shard, (tw_stable_id){TW_KEY_GLOBAL}, tw_global(tw), Cry,
                  &(Cry){.loud = 1 + (int32_t)tw_step_number(tw), .soft = 99});
    if (!rename("next.so", "crier.so"))
        tw_request_reload(tw, "crier");
}
static void get_ready(tw_context *tw, const tw_events *events)
{
    if (rename("first.so", "crier.so"))
        return;
    tw_hold_clock(tw, 0); /* so that the reload comes before the first step */
    tw_request_reload(tw, "crier");
}
static tw_status init(tw_context *tw)
{
    tw_subscribe(tw, TW_READY, get_ready);
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = "Cry", .handler = hear));
    tw_event(tw, Cry);
    return tw_system(tw, "cry", TW_FIXED, NULL, cry);
}
TW_STATELESS_PLUGIN("crier", "1.0", init, NULL);
END
    compile_plugin "$2" crier.c
}

test_waiting_messages_whose_event_has_changed_are_dropped_only_with_a_warning() {
    printf '%s\n' '[world]' 'reload = yes' '[plugin.shard]' '[plugin.crier]' >world.ini
    make_crier 'loud, soft' crier.so
    on 1 --ticks 2 --save early
    make_crier 'soft, loud' later.so
    on 1 --ticks 2 --set plugin.crier.path=later.so --load early
    expect_status 2
    expect_stderr "--allow-dropping drops such messages"
    on 1 --ticks 2 --set plugin.crier.path=later.so --load early --allow-dropping
    expect_stderr "dropped the waiting messages" "heard 3."
    expect_not_in "$STDERR" "heard 99."
    cp crier.so original.so
    cp later.so first.so
    on 1 --ticks 2 --load early
    expect_status 0
    expect_stderr "dropped the waiting messages"
    mv original.so crier.so
    mv later.so next.so
    on 1 --ticks 5 --load early
    expect_status 0
    expect_stderr "heard 2." "dropped the waiting messages" "heard 4."
    expect_not_in "$STDERR" "heard 99."
}

test_the_ranks_of_a_check_end_in_good_order() {
    write_village
    launch -n 2 "$TICKWELL" check
    expect_status 0
}

test_an_ordinary_snapshot_is_refused_with_how_to_make_a_save_of_it() {
    echo '{"entities": {"a": {"components": {"Position": {}}}, "b": {"parent": "a"},
        "c": {"components": {"Position": {"x": 5}, "Velocity": {"x": -300}}}}}' >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.motion]' >world.ini
    on 1 --ticks 2 --set plugin.shard.enabled=no --save plain.tws
    on 2 --ticks 1 --load plain.tws
    expect_status 2
    expect_stderr "plain.tws: an ordinary snapshot does not load across ranks" \
        "--load plain.tws --ticks 0 --save NEW"
    on 1 --load plain.tws --ticks 0 --save NEW
    on 1 --ticks 3 --load plain.tws
    outcome one.txt
    on 2 --ticks 3 --load NEW
    outcome two.txt
    expect_same one.txt two.txt
}

test_occupants_without_a_position_are_scattered_as_on_one_rank() {
    echo '{"prefabs": {"ant": {"components": {"tw_occupant": {}}}}}' >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.grid]' 'width = 5' \
        'height = 5' '[plugin.spawner]' 'scatter.ant = 20' '[plugin.stats]' \
        'measure.ants = count tw_occupant' >world.ini
    same_on_all 2 --ticks 1
    expect_equal "$(last_cell 2.csv ants)" 20
}

# Their copies move by the order of rows and handles.
test_the_wolves_which_are_on_every_rank_go_on_as_on_one() {
    cp "$TEST_SOURCE_DIR/config/wolves.json" scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.grid]' 'width = 12' \
        'height = 12' 'layers = bare' '[plugin.spawner]' 'scatter.sheep = 90' 'scatter.wolf = 40' \
        '[plugin.wolves]' '[plugin.stats]' 'measure.sheep = count Sheep' >world.ini
    same_on_all 2 --ticks 6
}

# Of the 36 cells, the walls have 6 that are all among those of one rank out of three.
write_yard() {
    local y
    {
        echo '{"prefabs": {"ant": {"components": {"tw_occupant": {}, "Position": {}}},
            "stone": {"components": {"tw_occupant": {}}}, "fly": {"components": {"Position": {}}}},
          "worldEntity": "world", "entities": {'
        for ((y = 0; y < 6; y++)); do
            echo "\"wall$y\": {\"components\": {\"tw_occupant\": {\"cell.x\": 0, \"cell.y\": $y}}},"
        done
        echo '"world": {"components": {"MotionBounds": {"width": 6, "height": 6}}}}}'
    } >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.shard]' '[plugin.motion]' '[plugin.grid]' \
        'width = 6' 'height = 6' 'capacity = 1' '[plugin.spawner]' "$@" >world.ini
}

test_each_rank_scatters_only_its_share_beside_and_on_a_grid() {
    make_teller
    write_yard 'scatter.fly = 300' 'scatter.ant = 15' '[plugin.teller]' '[plugin.stats]' \
        'file = 3.csv' 'measure.spread = deviation Position.y, tw_occupant'
    on 3 --ticks 0
    expect_stdout "322 entities"
    expect_equal "$(grep -c 'made 11[12]\.' "$STDERR")" 3
    expect_match 3.csv '^0,[12]\.'
}

test_the_ranks_fill_a_grid_to_its_last_cell_and_no_further() {
    write_yard 'scatter.stone = 4' 'scatter.ant = 26'
    on 3 --ticks 0 --save full
    on 1 --ticks 0 --load full --dump full.json
    expect_stdout "37 entities"
    expect_equal "$(grep -o '"cell": {"x": [0-5], "y": [0-5]}' full.json | sort -u | wc -l)" 36
    on 3 --ticks 0 --set plugin.spawner.scatter.ant=27
    expect_status 2
    expect_stderr "the grid has no room for so many"
}

run_tests
