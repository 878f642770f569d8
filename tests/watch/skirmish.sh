# shellcheck shell=bash
# The example of links and indexes, through the command and the inspector.
. "$TEST_SOURCE_DIR/tests/inspector/common.sh"

WORLD=$TEST_SOURCE_DIR/config/skirmish.ini

fight() {
    run "$TICKWELL" run "$WORLD" --headless --set world.strict=yes "$@"
    expect_status 0
    expect_not_in "$STDERR" warning error
}

checksum() {
    grep -Eo 'checksum [0-9a-fx]+' "$STDOUT"
}

test_one_team_is_left_and_each_potion_is_in_one_inventory() {
    require jq
    fight --ticks 200 --dump end.json
    jq -e '[.entities[].components] as $all | ($all | map(.Team.number // empty) | unique | length) == 1
        and ($all | map(.Target.who // empty) | length) == 0
        and ([$all[].Carries[]?.item] | sort) == ([.entities | to_entries[] |
            select(.value.components.Potion).key] | sort)' end.json >/dev/null || fail "$(<end.json)"
}

test_a_saved_fight_goes_on_alike() {
    local whole
    fight --ticks 30
    whole=$(checksum)
    fight --ticks 9 --save half.tws
    fight --load half.tws --ticks 21
    expect_equal "$(checksum)" "$whole"
}

test_a_recorded_fight_replays() {
    fight --ticks 30 --record fight.twr
    run "$TICKWELL" replay "$WORLD" fight.twr --set world.strict=yes
    expect_status 0
}

test_links_from_a_scene_are_indexed_and_bound_by_their_policy() {
    require jq
    printf '[world]\nscenes = scene.json\n[plugin.skirmish]\nunits = 0\n' >world.ini
    jq -n '{entities: {
        giant: {components: {Team: {}, Health: {points: 99}, Target: {who: "imp"}, Carries: []}},
        imp: {components: {Team: {number: 1}, Health: {points: 1}, Armour: {},
            Carries: [{item: "flask", sips: 1}]}},
        flask: {components: {Potion: {}}}}}' >scene.json
    WORLD=world.ini fight --ticks 2 --dump end.json
    expect_equal "$(jq -c '.entities.giant.components | [.Target.who, .Carries[0].item]' end.json)" \
        '[null,"flask"]'
}

test_check_lists_what_is_watched_indexed_and_linked() {
    run "$TICKWELL" check --verbose "$WORLD"
    expect_status 0
    expect_match "$STDOUT" 'component Health +\[watched\]'
    expect_match "$STDOUT" 'number: .*\[indexed\]'
    expect_match "$STDOUT" 'who: .*\[link: clear\]'
}

test_the_inspector_gives_links_in_both_directions() {
    require_plugin inspector
    require curl jq
    printf '[world]\nfixed_rate = 200\nscenes = scene.json\n[plugin.skirmish]\nunits = 0\n' >world.ini
    jq -n '{entities: {
        guard: {components: {Target: {who: "flask"}, Carries: [{item: "flask"}, {}]}},
        flask: {components: {Potion: {}}}}}' >scene.json
    start
    local ends='map("\(.component).\(.field) \(.count) \(.entities | join(" "))") | sort | join(", ")'
    expect_equal "$(get 'entity?id=1:1' ".links | $ends")" 'Carries.item 1 2:1, Target.who 1 2:1'
    expect_equal "$(get 'entity?id=2:1' ".linked_by | $ends")" 'Carries.item 1 1:1, Target.who 1 1:1'
    expect_equal "$(get 'entity?id=2:1' .links)" '[]'
    stop
}

run_tests
