# shellcheck shell=bash
# The three textbook models in config/: their rules, and that they go on alike however they are run.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# model NAME OPTION...: runs a small world of it, and dumps that to end.json.
model() {
    local name=$1 small=(--set plugin.grid.width=20 --set plugin.grid.height=20)
    shift
    case $name in
    schelling) small+=(--set plugin.schelling.agents=320) ;;
    wolves) small+=(--set plugin.spawner.scatter.sheep=40 --set plugin.spawner.scatter.wolf=20) ;;
    flocking) small=(--set plugin.spawner.scatter.bird=80) ;;
    esac
    local given=" $* " kept=() i
    for ((i = 0; i < ${#small[@]}; i += 2)); do
        [[ $given == *" ${small[i + 1]%=*}="* ]] || kept+=("${small[@]:i:2}")
    done
    run "$TICKWELL" run "$TEST_SOURCE_DIR/config/$name.ini" --headless --set world.strict=yes \
        --dump end.json "${kept[@]}" "$@"
    expect_status 0
    expect_not_in "$STDERR" warning error
}

checksum() {
    grep -Eo 'checksum [0-9a-fx]+' "$STDOUT"
}

# holds EXPRESSION: of jq, over the array of the components of each entity in end.json.
holds() {
    require jq
    jq -e "[.entities[] | .components + {tags}] | $1" end.json >/dev/null || fail "not so: $1"
}

test_schelling_sorts_the_town_and_keeps_one_agent_to_a_cell() {
    local same='map(.tw_occupant) | . as $all | [.[] | . as $a | $all[] |
        select(.cell.y == $a.cell.y and .cell.x == $a.cell.x + 1) | .kind == $a.kind] |
        (map(select(.)) | length) / length'
    model schelling --ticks 30 --set plugin.schelling.least=0
    holds "$same < 0.6"
    model schelling --ticks 30
    holds "$same > 0.75"
    holds 'map(.tw_occupant.cell) | unique | length == 320'
    holds 'map(select(.tw_occupant.kind == 1)) | length == 160'
}

test_a_resident_needs_least_others_and_stays_in_a_full_town() {
    local full=(--set plugin.grid.width=3 --set plugin.grid.height=3 --set plugin.schelling.agents=9)
    model schelling --ticks 2 "${full[@]}" --set plugin.schelling.least=4
    holds 'all(.Resident.happy == (.tw_occupant.kind == 0) and .tw_occupant.cell.x >= 0)'
    run "$TICKWELL" check "$TEST_SOURCE_DIR/config/schelling.ini" --headless \
        --set plugin.schelling.agents=10001
    expect_status 2
    expect_stderr agents "from 0 to 10000"
}

# animal TAG KIND X ENERGY
animal() {
    printf '"%s": {"tags": ["%s"], "components": {"Animal": {"energy": %s},
        "tw_occupant": {"kind": %s, "cell": {"x": %s, "y": 0}}}}' "$1" "$1" "$4" "$2" "$3"
}

# pen ENTITIES STEPS BREEDING: a meadow of two cells, in which every step is to the other.
pen() {
    echo "{\"entities\": {$1}}" >pen.json
    model wolves --ticks "$2" --set world.scenes=pen.json --set plugin.grid.width=2 \
        --set plugin.grid.height=1 --set plugin.spawner.scatter.sheep=0 \
        --set plugin.spawner.scatter.wolf=0 \
        --set "plugin.wolves.sheep_breeding=$3" --set "plugin.wolves.wolf_breeding=$3"
}

test_a_sheep_grazes_each_cell_again_after_ten_steps_and_breeds_by_halving() {
    pen "$(animal Sheep 0 0 3)" 10 0
    holds 'map(.Animal.energy // empty) == [3]'
    pen "$(animal Sheep 0 0 3)" 11 0
    holds 'map(.Animal.energy // empty) == [7]'
    pen "$(animal Sheep 0 0 3)" 1 1
    holds 'map(select(.Animal) | [.Animal.energy, .tags[]]) == [[3.5, "Sheep"], [3.5, "Sheep"]]'
}

test_a_wolf_eats_the_sheep_and_then_starves() {
    pen "$(animal Sheep 0 0 3), $(animal Wolf 1 0 20)" 12 0
    holds 'map(select(.Animal) | [.Animal.energy, .tags[]]) == [[21, "Wolf"]]'
    pen "$(animal Sheep 0 0 3), $(animal Wolf 1 0 20)" 33 0
    holds 'map(select(.Animal)) == []'
}

test_a_wolf_finds_the_lamb_but_not_a_sheep_that_has_starved() {
    pen "$(animal Sheep 0 0 3), $(animal Wolf 1 0 20)" 1 1
    holds 'map(select(.tags == ["Sheep"])) | length == 1'
    pen "$(animal Sheep 0 0 -4), $(animal Wolf 1 0 20)" 1 0
    holds 'map(.Animal.energy // empty) == [19]'
}

test_scattering_fills_the_grid_up_to_its_capacity() {
    model wolves --ticks 0 --set plugin.grid.capacity=2 --set plugin.spawner.scatter.sheep=780
    holds 'map(.tw_occupant.cell // empty) | group_by(.) | length == 400 and all(length == 2)'
    holds 'map(select(.tags == ["Wolf"] and .tw_occupant.kind == 1)) | length == 20'
}

test_scattering_gives_places_in_the_bounds_and_any_direction() {
    model flocking --ticks 0
    holds 'map(select(.Velocity).Position | .x, .y) | min > -75 and min < -60 and max > 60 and max < 75'
    holds 'map(.Velocity // empty | [.x > 0, .y > 0]) | unique | length == 4'
    holds 'map(.Velocity // empty) | length == 80 and all(.x * .x + .y * .y - 900 | fabs < 0.01)'
}

test_what_cannot_be_scattered_is_refused_with_its_reason() {
    local wolves=("$TICKWELL" run "$TEST_SOURCE_DIR/config/wolves.ini" --headless --ticks 1)
    run "$TICKWELL" sweep "${wolves[2]}" --ticks 1 --vary plugin.spawner.scatter.shep=0,1
    expect_status 2
    expect_stderr spawner.scatter '"shep"; did you mean "sheep"?' "nothing has been run"
    run "${wolves[@]}" --set plugin.grid.capacity=1 --set plugin.grid.width=12
    expect_status 2
    expect_stderr scatter.wolf "no room"
    echo '{"prefabs": {"sheep": {}, "wolf": {"components": {"Position": {}}}}}' >bare.json
    run "${wolves[@]}" --set world.scenes=bare.json
    expect_stderr scatter.sheep "neither a tw_occupant nor a Position"
    run "${wolves[@]}" --set world.scenes=bare.json --set plugin.spawner.scatter.sheep=0
    expect_stderr scatter.wolf MotionBounds
}

test_birds_align_and_keep_their_speed() {
    local order='map(.Velocity // empty) | [(map(.x) | add), (map(.y) | add)] | map(. * .) | add | sqrt / 30 / 80'
    model flocking --ticks 1
    holds "$order < 0.3"
    model flocking --ticks 400
    holds "$order > 0.6"
    holds 'map(.Velocity // empty) | all(.x * .x + .y * .y - 900 | fabs < 0.01)'
}

test_each_model_goes_on_alike_after_a_save_and_is_free_of_races() {
    local name unbroken
    for name in schelling wolves flocking; do
        model $name --ticks 12 --detect-races
        unbroken=$(checksum)
        model $name --ticks 5 --save half.tws --threads 2
        model $name --ticks 7 --load half.tws
        expect_equal "$(checksum)" "$unbroken"
    done
}

test_a_dump_is_not_stocked_again() {
    local name count
    for name in schelling flocking; do
        model $name --ticks 2
        require jq
        count=$(jq '.entities | length' end.json)
        mv end.json first.json
        model $name --ticks 1 --set world.scenes=first.json
        holds "length == $count"
    done
}

test_the_start_hook_does_not_run_for_a_snapshot() {
    model schelling --ticks 1 --set plugin.schelling.agents=7 --save few.tws
    model schelling --ticks 1 --load few.tws
    holds 'length == 7'
}

test_wolves_without_their_layer_fail_with_advice() {
    sed '/bare/d' "$TEST_SOURCE_DIR/config/wolves.ini" >wolves.ini
    cp "$TEST_SOURCE_DIR/config/wolves.json" .
    run "$TICKWELL" run wolves.ini --headless --ticks 2
    expect_status 1
    expect_stderr 'no layer "bare"' "[plugin.grid]"
}

run_tests
