#!/usr/bin/env bash
# The inspector's JSON API and its guards.
. "$TEST_SOURCE_DIR/tests/inspector/common.sh"

# edit_body ID COMPONENT FIELD TEXT
edit_body() {
    printf '{"id": "%s", "component": "%s", "field": "%s", "text": "%s"}' "${@:1:3}" "${4//\"/\\\"}"
}

edit() { post edit "$(edit_body "$@")"; }
pause() { post pause '{"paused": true}'; }

# refused STATUS PATH BODY REASON
refused() {
    expect_code "$1" "${url}api/$2" --data-binary "$3"
    expect_in reply.json "$4"
}

test_a_service_that_is_named_like_a_bundled_plugin_is_left_alone() {
    write_world
    cat >namesake.c <<'END'
#include <tickwell.h>
static void (*const table[32])(void);
static tw_status init(tw_context *tw)
{
    tw_offer(tw, "net", 1, &table);
    return tw_offer(tw, "stats", 1, &table);
}
TW_STATELESS_PLUGIN("namesake", "1.0", init, NULL);
END
    compile_plugin namesake.so namesake.c
    start --set plugin.namesake.path=./namesake.so
    expect_equal "$(get status .match)" null
    expect_equal "$(get measures '.measures | length')" 0
    stop
}

test_a_request_without_the_token_is_refused() {
    start
    local root=http://127.0.0.1:$port path
    for path in / /api/status /page.js "/$(printf '0%.0s' {1..32})/api/status"; do
        expect_code 403 "$root$path"
        expect_in reply.json token
    done
    expect_code 403 "${url%??}/api/status"
    expect_code 403 "$root/api/pause" --data '{"paused": true}'
    expect_equal "$(get status .paused)" false
    stop

    local earlier=${url#"$root"}
    start
    expect_code 403 "http://127.0.0.1:$port$earlier"
    expect_in reply.json "its run has ended"
    stop
}

test_named_values_are_listed_and_edited_by_name() {
    start
    local id
    id=$(alpha)
    expect_equal "$(get "entity?id=$id" '.components[].fields[] | select(.name == "ink").names')" \
        '[{"name":"BLACK","text":"0"},{"name":"RED","text":"1"},{"name":"GOLD","text":"7"}]'
    edit "$id" Label ink '"GOLD"'
    expect_equal "$(field "$id" Label ink)" 7
    edit "$id" Label edges '["RED", 3]'
    expect_equal "$(field "$id" Label edges)" '[1, 3, 0, 0]'
    refused 400 edit "$(edit_body "$id" Label ink '"GOLF"')" 'did you mean \"GOLD'
    stop
}

test_a_sparse_component_is_listed_found_and_edited() {
    start --set plugin.specimens.sparse=yes
    local id
    id=$(alpha)
    expect_equal "$(get 'entities?query=Label' '[.entities[].components]')" '[["Counter","Label"]]'
    expect_equal "$(get "entity?id=$id" '[.components[].sparse]')" '[false,true]'
    edit "$id" Label serial 12
    expect_equal "$(field "$id" Label serial)" 12
    expect_equal "$(get archetypes '[.archetypes[].components[]] | index("Label")')" null
    stop
}

test_other_hosts_and_origins_are_refused() {
    start
    local header
    for header in "Host: site.example:$port" "Host: 127.0.0.1" "Host:" "Origin: null" \
        "Origin: http://site.example" "Origin: http://127.0.0.1:${port}0"; do
        expect_code 403 "${url}api/pause" --header "$header" --data '{"paused": true}'
    done
    expect_equal "$(get status .paused)" false
    expect_code 200 "$url" --header "Host: localhost:$port" --header "Origin: http://localhost:$port"
    expect_code 200 "$url" --dump-header headers
    expect_in headers "default-src 'none'" nosniff
    stop
}

test_it_listens_on_loopback_only_and_names_a_port_that_is_taken() {
    start
    expect_equal "$(awk -v port=":$(printf %04X "$port")$" '$2 ~ port && $4 == "0A" { print $2 }' \
        /proc/net/tcp*)" "0100007F:$(printf %04X "$port")"
    run "$TICKWELL" run --inspect --set "plugin.inspector.port=$port" --ticks 1
    expect_status 1
    expect_stderr "cannot listen on 127.0.0.1:$port" "in use"
    run "$TICKWELL" check --set plugin.inspector.enabled=yes --set "plugin.inspector.port=$port"
    expect_status 0
    run "$TICKWELL" check --set plugin.inspector.enabled=yes --set plugin.inspector.port=65536
    expect_status 2
    expect_stderr "from 0 to 65535"
    stop
}

test_large_requests_are_refused() {
    start
    head -c 70000 /dev/zero | tr '\0' ' ' >large
    expect_code 413 "${url}api/step" --data-binary @large --header "Expect: 100-continue"
    expect_code 411 "${url}api/step" --data '{}' --header "Transfer-Encoding: chunked" \
        --header "Expect: 100-continue"
    expect_code 431 "${url}api/status" --header "Padding: $(head -c 33000 large | tr ' ' x)"
    expect_equal "$(get status .paused)" false
    stop
}

test_a_stalled_client_holds_up_neither_the_world_nor_its_end() {
    start
    exec 3<>"/dev/tcp/127.0.0.1/$port" 4<>"/dev/tcp/127.0.0.1/$port"
    printf 'GET /' >&3
    printf 'POST /%sapi/step HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nContent-Length: 9\r\n\r\n{' \
        "${url#*"$port"/}" "$port" >&4
    wait_until has_reached $(($(step_number) + 10))
    stop
}

test_a_bad_request_is_explained_and_the_run_goes_on() {
    start --set world.strict=yes
    local id child path
    id=$(alpha)
    child=$(get "entity?id=$id" '.children[0]')
    for path in 'entities?query=Conuter' 'entities?query=,|!' 'entities?query=%FF' \
        'entities?limit=501' 'entities?offset=-1' entity 'entity?id=1:' 'history?id=4294967296:1'; do
        expect_code 400 "${url}api/$path"
        jq -e '.error | length > 0' reply.json
    done
    expect_code 404 "${url}api/entity?id=4294967295:4294967295"
    expect_code 404 "${url}api/%FF"
    expect_code 404 "${url}absent.js"
    expect_code 405 "${url}api/step"
    refused 400 edit '{"id": ' "JSON object"
    refused 400 edit '[]' "JSON object"
    refused 400 edit "{\"id\": \"$id\"}" "must be strings"
    refused 400 edit "$(edit_body "$id" Counter steps 1e99)" error
    refused 400 edit "$(edit_body "$id" Label size '[1, 2, 3]')" error
    refused 400 edit "$(edit_body "$child" Mark at 1)" buffer
    refused 404 edit "$(edit_body "$id" Absent steps 1)" Absent
    refused 404 edit "$(edit_body "$id" Crowd steps 1)" Crowd
    refused 404 edit "$(edit_body "$id" Counter absent 1)" absent
    refused 404 switch '{"system": "specimens.cuont", "enabled": false}' specimens.count
    refused 400 pause '{"paused": 1}' "true or false"
    refused 400 back '{"steps": -1}' "above 0"
    refused 400 back '{"clamp": 1}' "true or false"
    refused 400 edit "$(edit_body "$id" Label size '1 2')" "size takes 2 values in [ ]"
    refused 400 edit "$(edit_body "$id" Counter steps many)" "steps takes a whole number"
    refused 409 back '{"steps": 100000}' "steps are kept"
    expect_equal "$(get status .paused)" false
    stop
}

test_entities_are_found_by_query_name_and_handle_in_pages() {
    start
    expect_equal "$(get entities '[.total, (.entities | length)]')" '[122,50]'
    expect_equal "$(for offset in 0 50 100; do get "entities?offset=$offset" '.entities[].id'; done |
        sort -u | wc -l)" 122
    expect_equal "$(get 'entities?query=Counter,!Crowd' '.entities | map([.name, .components])')" \
        '[["alpha",["Counter","Label"]]]'
    expect_equal "$(get 'entities?name=LPH' '.entities[].name')" alpha
    expect_equal "$(get "entities?name=$(alpha)" '.entities[].name')" alpha
    expect_equal "$(get 'entities?name=alpha&query=Crowd' .total)" 0
    expect_equal "$(get 'entities?query=Mark' '.entities[].name')" "$MARKUP"
    expect_equal "$(get "entity?id=$(jq -r '.entities[0].id' reply.json)" \
        '.components[0].buffer.items | map(fromjson.at)')" '[4,5]'
    stop
}

test_a_million_entities_are_paged_and_too_large_to_keep() {
    start --set plugin.specimens.crowd=1000000
    expect_equal "$(get 'entities?query=Crowd&offset=999990' '[.total, (.entities | length)]')" \
        '[1000000,10]'
    expect_equal "$(get status '.step - .oldest_step')" 0
    stop
}

test_kept_steps_are_bounded_by_count_and_by_memory() {
    start --set plugin.inspector.history_steps=5
    wait_until has_reached 10
    expect_equal "$(get status '.step - .oldest_step')" 5
    stop
    start --set plugin.specimens.crowd=4000 --set plugin.inspector.history_megabytes=1
    wait_until has_reached 20
    expect_equal "$(get status '.step - .oldest_step')" 10
    stop
}

test_edits_show_at_once_while_paused_and_keep_all_64_bits() {
    start
    local id
    id=$(alpha)
    pause
    edit "$id" Label serial '"18446744073709551615"'
    edit "$id" Label size '[1.5, 2]'
    edit "$id" Label partner "\"$id\""
    expect_equal "$(field "$id" Label serial | tr -d '"')" 18446744073709551615
    expect_equal "$(field "$id" Label size | jq -c .)" '[1.5,2]'
    expect_equal "$(field "$id" Label partner)" "\"$id\""
    expect_equal "$(field "$id" Label text)" "\"$MARKUP\""
    stop
}

test_steps_go_forwards_and_back() {
    start
    local id step checksum
    id=$(alpha)
    pause
    edit "$id" Counter steps 5000
    step=$(step_number)
    checksum=$(get checksum .checksum)
    post step
    post step
    post step
    expect_equal "$(step_number) $(field "$id" Counter steps)" "$((step + 3)) 5003"
    post back
    expect_equal "$(step_number) $(field "$id" Counter steps)" "$((step + 2)) 5002"
    post back '{"steps": 2}'
    expect_equal "$(get checksum '"\(.step) \(.checksum)"')" "$step $checksum"
    post pause '{"paused": false}'
    wait_until has_reached $((step + 5))
    stop
}

test_a_system_is_timed_and_can_be_switched_off() {
    start
    local id before
    id=$(alpha)
    wait_until has_reached 3
    post switch '{"system": "specimens.count", "enabled": false}'
    before=$(field "$id" Counter steps)
    wait_until has_reached $(($(step_number) + 3))
    expect_equal "$(field "$id" Counter steps)" "$before"
    expect_equal "$(get systems '.systems[] | [.name, .phase, .enabled, .runs, .recent_seconds > []]')" \
        "[\"specimens.count\",\"fixed\",false,$before,true]"
    stop
}

test_history_archetypes_subscriptions_and_events_are_listed() {
    start
    local id
    id=$(alpha)
    wait_until has_reached 1
    expect_equal "$(get "history?id=$id" '.changes | map([.kind, .component])')" \
        '[["spawn",null],["add","Counter"],["add","Label"]]'
    expect_equal "$(get archetypes '.archetypes[] | select(.components == ["Crowd"]) |
        [.count, .used_bytes]')" '[120,960]'
    expect_equal "$(get subscriptions '.subscriptions[] | select(.topic == "frame.ready").plugin')" \
        inspector
    expect_equal "$(get events '.events[-1] | [.event, .target, .posted, .origin.author]')" \
        "[\"specimens.counted\",\"$id\",true,\"specimens.count\"]"
    stop
}

has_reloaded() { (($(grep -c "$url" log) == 2)); }

test_its_address_outlasts_a_reload() {
    start --watch
    printf '[plugin.inspector]\nhistory_steps = 3\n' >>world.ini
    wait_until has_reloaded
    expect_equal "$(get 'entities?name=alpha' .total)" 1
    stop
}

test_a_world_is_the_same_with_the_inspector() {
    write_world
    "$TICKWELL" run --ticks 50 --save plain.tws
    "$TICKWELL" run --ticks 50 --save inspected.tws --inspect
    cmp plain.tws inspected.tws
}

test_a_recording_with_edits_replays_without_the_inspector() {
    start --record run.twr --dump recorded.json
    local id
    id=$(alpha)
    edit "$id" Label text '"while running"'
    pause
    edit "$id" Counter steps 5000
    # These two change nothing, so no checksum betrays them.
    edit "$id" Counter steps 5000
    post switch '{"system": "specimens.count", "enabled": true}'
    post step
    post switch '{"system": "specimens.count", "enabled": false}'
    post step
    post switch '{"system": "specimens.count", "enabled": true}'
    post step
    post step
    post back
    post step
    post step
    expect_equal "$(field "$id" Counter steps)" 5004
    stop
    mkdir alone
    cp "$TICKWELL_PLUGIN_PATH/specimens.so" alone
    TICKWELL_PLUGIN_PATH=$PWD/alone run "$TICKWELL" replay world.ini run.twr
    expect_status 0
    expect_not_in "$STDERR" inspector
}

run_tests
