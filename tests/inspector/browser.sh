#!/usr/bin/env bash
# The inspector's page in headless Chromium, driven over WebDriver.
. "$TEST_SOURCE_DIR/tests/inspector/common.sh"
. "$TEST_SOURCE_DIR/tests/inspector/webdriver.sh"

test_the_page_finds_edits_pauses_and_steps() {
    start
    visit "$url"
    wait_until shows '#range' 'of 122'

    type_into '#query' Conuter
    wait_until shows '#range' 'did you mean "Counter"'
    type_into '#query' "$SELECT_ALL!Crowd"
    wait_until shows '#range' 'of 2'
    wait_until shows '#entity-rows' "$MARKUP"
    type_into '#name' alp
    wait_until shows '#range' 'of 1'
    click '#entity-rows tr'
    wait_until shows '#entity-title' alpha
    wait_until shows '#history' 'add Counter'
    shows '[name="Label.text"]' "$MARKUP"
    expect_equal "$(evaluate 'document.images.length + document.title')" '0Tickwell inspector'

    click '#pause'
    wait_until shows '#state' paused
    local step
    step=$(step_number)
    type_into '[name="Counter.steps"]' "${SELECT_ALL}many$ENTER"
    wait_until evaluates_true '!document.querySelector("#problem").hidden'
    type_into '[name="Counter.steps"]' "${SELECT_ALL}70000$ENTER"
    wait_until evaluates_true 'document.querySelector("#problem").hidden'
    expect_equal "$(field "$(alpha)" Counter steps)" 70000

    click '[name="Label.ink"] [value="7"]'
    wait_until evaluates_true 'document.activeElement.name != "Label.ink"'
    type_into '[name="Label.edges"]' "${SELECT_ALL}[1, GOLD, 3]$ENTER"
    wait_until shows '[name="Label.edges"]' '[RED, GOLD, 3, BLACK]'
    expect_equal "$(field "$(alpha)" Label ink)" 7

    click '#step'
    wait_until shows '[name="Counter.steps"]' 70001
    wait_until shows '#step-number' $((step + 1))
    click '#back'
    wait_until shows '[name="Counter.steps"]' 70000
    expect_equal "$(step_number)" "$step"

    click '[data-view=systems]'
    wait_until shows '#system-rows' specimens.count
    click '[name="specimens.count"]'
    wait_until system_is_off
    click '[data-view=archetypes]'
    wait_until shows '#archetype-rows' 'Counter, Label'
    click '[data-view=events]'
    wait_until shows '#event-rows' specimens.counted
    click '[data-view=subscriptions]'
    wait_until shows '#subscription-rows' frame.ready
    stop
    wait_until shows '#state' disconnected
}

plotted_points() { evaluate 'document.querySelector("#plots path").getAttribute("d").split("L").length'; }

test_measures_are_plotted_as_the_world_runs_and_steps_back() {
    write_world
    printf '%s\n' '[plugin.stats]' 'measure.steps = sum Counter.steps' \
        'measure.<i>none</i> = mean Counter.steps, Crowd, Label' >>world.ini
    start --set world.fixed_rate=50
    wait_until has_reached 5
    post pause '{"paused": true}' # since the page shows at most 1,000 rows, and may be slow to load
    visit "$url#measures"
    wait_until shows '#plots' '<i>none</i>'
    local step
    step=$(step_number)
    wait_until shows '#measures-note' "newest $((step + 1)) rows"
    post step
    step=$((step + 1))
    wait_until shows '#measures-note' "newest $((step + 1)) rows"
    expect_equal "$(plotted_points)" $((step + 1))
    expect_equal "$(text_of '#plots b')" "$(get measures '.measures[0].figures[-1] | floor')"
    shows '#plots figure + figure' 'no value'
    click '#back'
    wait_until shows '#measures-note' "newest $step rows"
    expect_equal "$(plotted_points)" "$step"
    stop
}

test_links_are_followed_in_both_directions() {
    require_plugin inspector
    require curl jq
    printf '[world]\nscenes = scene.json\n[plugin.skirmish]\nunits = 0\n' >world.ini
    jq -n '{entities: {guard: {components: {Target: {who: "flask"}}}, flask: {}}}' >scene.json
    start
    visit "$url#entities/1:1"
    wait_until shows '#entity-links' 'Target.who points at 2:1'
    click '#entity-links a'
    wait_until shows '#entity-links' 'Target.who points here from 1:1'
    click '#entity-links a'
    wait_until shows '#entity-title' guard
    stop
}

system_is_off() { [[ $(get systems '.systems[0].enabled') == false ]]; }

# bustle VIEW OPTION...: a bustling world that has taken some steps, and its page.
bustle() {
    [[ -f world.ini ]] || write_bustling_world
    start "${@:2}"
    wait_until has_reached 8
    visit "$url#$1"
    wait_until shows '#state' running
}

pause_page() {
    click '#pause'
    wait_until shows '#state' paused
}

page_has_passed() { (($(text_of '#step-number') > $1)); }
looks_stale() { evaluates_true "getComputedStyle(document.querySelector('main')).opacity < 1"; }
looks_live() { evaluates_true "getComputedStyle(document.querySelector('main')).opacity == 1"; }
back_says() { [[ $(evaluate "document.querySelector('#back').title") == *"$1"* ]]; }

# column TABLE_BODY NUMBER: its cells, as a JSON array.
column() {
    evaluate "[...document.querySelector('$1').rows].map(row => row.cells[$2].innerText)"
}

test_archetypes_of_a_loaded_save_add_up_and_have_distinct_names() {
    write_bustling_world
    "$TICKWELL" run --ticks 3 --save saved.tws
    bustle archetypes --load saved.tws
    wait_until shows '#archetype-rows' 'Mossy, Weight'
    pause_page
    screenshot archetypes
    shows '#population' '2 entities'
    shows '#archetypes-note' '2 entities, 1 tombstone and the global entity'
    expect_equal "$(column '#archetype-rows' 0 | jq 'map(select(. != "") | tonumber) | add')" 2
    expect_equal "$(column '#archetype-rows' 1 | jq -c 'map(select(. != "")) | sort')" \
        '["1 global","1 tombstone"]'
    expect_equal "$(column '#archetype-rows' 5 | jq 'length - (unique | length)')" 0
    stop
}

# make_locale NAME CODE_POINT: one with only a decimal mark, as a whole one takes seconds to compile.
make_locale() {
    printf '%s\n' LC_NUMERIC "decimal_point \"<U$2>\"" 'thousands_sep ""' 'grouping -1' \
        'END LC_NUMERIC' >"$1.source"
    run localedef --force --inputfile "$1.source" --charmap UTF-8 "$PWD/$1"
    printf '#!/bin/sh\nexec env LOCPATH=%q LC_NUMERIC=%s "$@"\n' "$PWD" "$1" >within
    printf '#!/bin/sh\nexec ./within %q "$@"\n' "$TICKWELL" >localised
    chmod +x within localised
}

# The Arabic decimal mark has two bytes.
test_numbers_keep_their_point_in_any_locale() {
    require localedef
    [[ -d /usr/share/i18n/charmaps ]] || skip "needs the sources of locales"
    unset LANG "${!LC_@}"
    # glibc's newlocale never frees its copy of LOCPATH.
    echo leak:argz_add_sep >glibc.supp
    export LSAN_OPTIONS=suppressions=$PWD/glibc.supp:print_suppressions=0
    local entry name code mark
    for entry in 'comma 002C ,' $'arabic 066B \xd9\xab'; do
        read -r name code mark <<<"$entry"
        make_locale "$name" "$code"
        expect_equal "$(./within locale decimal_point)" "$mark"
        TICKWELL=$PWD/localised bustle entities/1:1 --set plugin.bustle.locale=1
        expect_equal "$(get status .fixed_dt)" 0.02
        expect_code 400 "${url}api/back" --data '{"steps": 1.5}'
        wait_until shows '[name="Weight.kilos"]' 2.5
        type_into '[name="Weight.kilos"]' "${SELECT_ALL}0.25$ENTER"
        wait_until weighs 0.25
        click '[data-view=systems]'
        wait_until shows '#systems-note' 'per tick'
        stop
    done
}

weighs() { [[ $(field 1:1 Weight kilos) == "$1" ]]; }

test_a_reload_is_shown_done_or_refused_and_keeps_payloads() {
    bustle events --watch
    pause_page
    is_hidden '#reload'
    echo 'fails = 0' >>world.ini
    wait_until shows '#reload' "At step $(step_number): reloaded plugin \"bustle\""
    wait_until back_says 'a reload forgot'
    click '[data-event=Bell]'
    wait_until shows '#event-rows' '{"strokes": 12}'
    click '#dismiss'
    is_hidden '#reload'

    sed -i 's/fails = 0/fails = 1/' world.ini
    wait_until shows '#reload.bad:not([hidden])' 'reload refused'
    shows '#reload' 'told to fail'
    screenshot refused
    kill -TERM "$world"
    wait "$world"
}

# Sets $port to a free one below those that the kernel hands out, so that no other test gets it
# between two runs.
choose_lasting_port() {
    local lowest
    read -r lowest _ </proc/sys/net/ipv4/ip_local_port_range
    port=$((lowest - 1 - RANDOM % (lowest / 2)))
    "$TICKWELL" run --inspect --set "plugin.inspector.port=$port" --ticks 0
}

test_a_stopped_lost_or_ended_run_does_not_look_live() {
    write_bustling_world
    wait_until choose_lasting_port
    bustle entities/1:1 --set "plugin.inspector.port=$port"
    looks_live
    kill -STOP "$world"
    (wait_until shows '#state' 'not answering' && looks_stale) || status=1
    screenshot stopped
    kill -CONT "$world"
    expect_equal "${status-0}" 0
    wait_until shows '#state' running
    looks_live

    set_offline true
    (wait_until shows '#state' disconnected && looks_stale &&
        evaluates_true "document.querySelector('#pause').matches(':disabled')" &&
        type_into '[name="Weight.kilos"]' "${SELECT_ALL}1$ENTER" &&
        wait_until shows '#problem' 'The world does not answer.') || status=1
    set_offline false
    expect_equal "${status-0}" 0
    wait_until shows '#state' running
    is_hidden '#problem'
    is_hidden '#connection'

    stop
    wait_until shows '#connection' 'The run has ended'
    start --set "plugin.inspector.port=$port"
    wait_until shows '#state' ended
    shows '#connection' 'This run has ended'
    [[ $(text_of body) != *token* ]] || fail "the page blames the token"
    looks_stale
    stop
}

# search TEXT ANSWER
search() {
    type_into '#name' "$SELECT_ALL$1"
    wait_until shows '#no-match' "$2"
}

test_a_handle_that_matches_nothing_tells_what_became_of_it() {
    bustle entities
    search 2:1 '2:1 was destroyed in step 0 by bustle.reap ('
    search 3:1 '3:1 was destroyed in step 0 by bustle.reap ('
    shows '#no-match' 'Its tombstone remains'
    click '#no-match a'
    wait_until shows '#entity-note' '3:1 was destroyed in step 0 by bustle.reap ('
    screenshot tombstone
    search 900:1 '900:1 does not exist'
    search "$(get status .global)" 'is the global entity'
    search 99999999999:1 'Nothing matches'
    type_into '#query' Mayfly
    search 1:1 '1:1 is alive, but does not match the query'
    stop
}

test_typed_numbers_are_taken_or_refused_in_plain_words() {
    bustle entities/1:1
    wait_until shows '[name="Weight.kilos"]' 2.5
    local typed
    for typed in abc 1,5 1e999 '1 2'; do
        type_into '[name="Weight.kilos"]' "$SELECT_ALL$typed$ENTER"
        wait_until shows '#problem' "kilos takes a number in its range, with a point as in 1.5; not \"$typed\""
    done
    weighs 2.5
    for typed in .5=0.5 -.25=-0.25 +07.5=7.5 'NaN="NaN"'; do
        type_into '[name="Weight.kilos"]' "$SELECT_ALL${typed%=*}$ENTER"
        wait_until weighs "${typed#*=}"
        wait_until evaluates_true 'document.activeElement == document.body'
    done
    type_into '[name="Weight.serial"]' "${SELECT_ALL}18446744073709551615$ENTER"
    wait_until shows '[name="Weight.serial"]' '"18446744073709551615"'
    stop
}

test_a_tick_has_a_total_and_a_system_that_is_off_has_no_times() {
    bustle systems
    local row='#system-rows tr:has([name="bustle.hatch"])'
    wait_until evaluates_true "document.querySelector('$row svg') != null"
    text_of '#systems-note' >note
    expect_match note '^[0-9.]+ [^ ]+s per tick, of which [0-9.]+ [^ ]+s in the systems'
    expect_equal "$(get systems '(.systems | map(.tick_seconds) | add) as $part |
        0 < $part and $part < .tick_seconds')" true
    click '[name="bustle.hatch"]'
    wait_until shows "$row" off
    screenshot systems
    text_of "$row" >row
    expect_not_in row µs ms
    evaluates_true "document.querySelector('$row svg') == null"
    stop
}

buzzes_are() { [[ $(text_of '[data-event=Buzz] .number' | tr -d ,) == "$1" ]]; }
newest_event_is_of() { [[ $(column '#event-rows' 0 | jq -r '.[0]') == "$1" ]]; }

test_events_are_counted_by_kind_and_go_with_their_steps() {
    bustle events
    pause_page
    local step
    step=$(step_number)
    wait_until buzzes_are $((step * 50))
    screenshot events
    shows '#frame-note' 'frame events'
    click '#back'
    wait_until buzzes_are $((step * 50 - 50))
    newest_event_is_of $((step - 2))
    click '#step'
    wait_until buzzes_are $((step * 50))
    expect_equal "$(column '#event-rows' 0 | jq "map(select(. == \"$((step - 1))\")) | length")" 50

    click '[data-event=Bell]'
    wait_until shows '#events-note' 'the newest 1 of Bell'
    expect_equal "$(column '#event-rows' 5 | jq -r '.[]')" '{"strokes": 12}'
    click '[data-event=Speech]'
    wait_until shows '#event-rows' '300 B, too large to keep'
    stop
}

has_other_text() { [[ $(text_of "$1") != "$2" ]]; }

# expect_held VIEW ROWS: its first link changes every step, but not under the pointer.
expect_held() {
    local link="$2 tr:first-child a" seen
    wait_until evaluates_true "document.querySelector('$link') != null"
    point_at "$2 tr:first-child"
    wait_until evaluates_true "!document.querySelector('#$1-held').hidden"
    seen=$(text_of "$link")
    wait_until page_has_passed $(($(step_number) + 20))
    expect_equal "$(text_of "$link")" "$seen"
    point_at h1
    wait_until has_other_text "$link" "$seen"

    point_at "$2 tr:first-child"
    wait_until evaluates_true "!document.querySelector('#$1-held').hidden"
    seen=$(text_of "$link")
    use_mouse "$link" pointerDown pointerUp
    wait_until shows '#entity-title' "$seen"
}

test_rows_keep_still_under_the_pointer() {
    bustle events
    expect_held events '#event-rows'
    point_at h1
    type_into '#query' Mayfly
    wait_until shows '#range' 'of 1'
    expect_held entities '#entity-rows'
    stop
}

test_a_double_click_on_oldest_or_back_is_no_error() {
    bustle entities --set plugin.inspector.history_steps=5
    pause_page
    local oldest
    oldest=$(get status .oldest_step)
    double_click '#back-many'
    wait_until back_says 'no earlier one is kept'
    expect_equal "$(step_number)" "$oldest"
    is_hidden '#problem'

    # From a script, the second click is sure to come before the answer to the first.
    local button
    for button in back back-many; do
        click '#step'
        wait_until back_says '1 kept step'
        evaluate "[1, 2].map(() => document.querySelector('#$button').click())" >/dev/null
        wait_until back_says 'no earlier one is kept'
        expect_equal "$(step_number)" "$oldest"
        is_hidden '#problem'
    done
    stop
}

test_back_names_the_true_reason_why_no_steps_are_kept() {
    bustle entities --set plugin.inspector.history_steps=0
    back_says 'history_steps is 0'
    stop
    bustle entities --set plugin.inspector.history_megabytes=0
    back_says "too large for the inspector's history_megabytes"
    stop
    bustle entities --set plugin.bustle.lease=1
    back_says 'cannot copy this world'
    expect_in log Lease
    kill -TERM "$world"
    wait "$world"
}

test_a_narrow_window_loses_no_column() {
    write_bustling_world
    start
    wait_until has_reached 8
    visit "$url" 640
    local view
    for view in entities systems events archetypes subscriptions; do
        click "[data-view=$view]"
        wait_until evaluates_true "document.querySelector('#$view td.wide') != null"
        screenshot "narrow-$view"
        expect_equal "$view $(evaluate "[...document.querySelectorAll('#$view td.wide')].filter(
            cell => cell.offsetWidth < 150).length")" "$view 0"
        evaluates_true 'document.documentElement.scrollWidth <= 640'
    done
    expect_equal "$(evaluate "[...document.querySelectorAll('#subscriptions td.wide')].filter(
        cell => cell.getBoundingClientRect().right > 640 || cell.scrollWidth > cell.clientWidth).length")" 0
    stop
}

open_browser
run_tests
