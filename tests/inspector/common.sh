# shellcheck shell=bash
# A tickwell with an inspector on a free loopback port, and calls to its API.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

MARKUP='<img src=x onerror=document.title=1>'

write_world() {
    require_plugin inspector
    require curl jq
    printf '[world]\nfixed_rate = 200\nscenes = scene.json\n[plugin.specimens]\n' >world.ini
    jq -n --arg markup "$MARKUP" '{entities: {
        alpha: {components: {Counter: {}, Label: {text: $markup, partner: $markup}}},
        ($markup): {parent: "alpha", components: {Mark: [{at: 4}, {at: 5}]}}}}' >scene.json
}

# Its entities are "rock" 1:1, "victim" 2:1 and "ghost" 3:1. The first step destroys the last two.
write_bustling_world() {
    require_plugin inspector
    require curl jq
    printf '[world]\nfixed_rate = 50\nscenes = scene.json\n[plugin.bustle]\n' >world.ini
    jq -n '{entities: {
        rock: {tags: ["Mossy"], components: {Weight: {kilos: 2.5}}},
        victim: {tags: ["Doomed"]},
        ghost: {tags: ["Doomed"], components: {Grave: {}}}}}' >scene.json
}

# start OPTION...: sets $world to its process, $url to its address and $port.
start() {
    [[ -f world.ini ]] || write_world
    : >log
    "$TICKWELL" run --inspect "$@" 2>log &
    world=$!
    wait_until has_printed_its_address
    port=${url#http://127.0.0.1:}
    port=${port%%/*}
}

has_printed_its_address() {
    url=$(grep -Eom1 'http://127.0.0.1:[0-9]+/[0-9a-f]{32}/' log) && return
    kill -0 "$world" 2>/dev/null || fail "tickwell ended: $(<log)"
    return 1
}

# stop: the run must end as a success, with nothing left behind.
stop() {
    kill -TERM "$world"
    wait "$world" || fail "the run failed: $(<log)"
    expect_not_in log "error" "left subscribed"
}

fetch() {
    curl --silent --show-error --noproxy '*' --globoff --max-time 60 "$@"
}

# get PATH FILTER, post PATH BODY: fail unless the status is 200. The reply stays in reply.json.
get() {
    expect_code 200 "${url}api/$1" >&2
    jq -cr "$2" reply.json
}

post() {
    expect_code 200 "${url}api/$1" --data-binary "${2-}"
}

# expect_code STATUS CURL_ARGUMENT...
expect_code() {
    local code
    code=$(fetch --output reply.json --write-out '%{http_code}' "${@:2}")
    [[ $code == "$1" ]] || fail "expected $1, got $code from ${*:2:3}: $(head -c 400 reply.json)"
}

alpha() { get 'entities?name=alpha' '.entities[0].id'; }

# Without jq, which is slow to start, since tests wait on this in a loop. The world's step comes
# before that of its latest reload.
step_number() {
    expect_code 200 "${url}api/status" >&2
    [[ $(<reply.json) =~ \"step\":\ ?([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

has_reached() { (($(step_number) >= $1)); }

# field ID COMPONENT FIELD
field() {
    get "entity?id=$1" ".components[] | select(.name == \"$2\").fields[] | select(.name == \"$3\").text"
}
