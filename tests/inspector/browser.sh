#!/usr/bin/env bash
# The inspector's page in headless Chromium, driven over WebDriver.
. "$TEST_SOURCE_DIR/tests/inspector/common.sh"
. "$TEST_SOURCE_DIR/tests/inspector/webdriver.sh"

test_the_page_finds_edits_pauses_and_steps() {
    start
    open_browser "$url"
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

system_is_off() { [[ $(get systems '.systems[0].enabled') == false ]]; }

run_tests
