# shellcheck shell=bash
# As much of WebDriver as the tests need, with curl and jq.

# Keys, as the UTF-8 of WebDriver's private code points.
ENTER=$'\xee\x80\x87'
SELECT_ALL=$'\xee\x80\x89a\xee\x80\x80'
# The key under which WebDriver passes an element.
ELEMENT=element-6066-11e4-a52e-4f735466cecf

# drive PATH JSON: the reply stays in driven.json.
drive() {
    fetch --fail-with-body --output driven.json --data-binary "$2" "$driver$1" ||
        fail "WebDriver refused $1 $2: $(head -c 400 driven.json)" >&2
}

# driven_text KEY: a string of the reply that has no escapes. jq takes longer to start than the
# browser does to answer.
driven_text() {
    local pattern="\"$1\": *\"([^\"]*)\""
    [[ $(<driven.json) =~ $pattern ]] || fail "WebDriver gave no $1: $(head -c 400 driven.json)" >&2
    printf '%s\n' "${BASH_REMATCH[1]}"
}

driver_has_started() {
    driver=http://127.0.0.1:$(grep -Po 'started successfully on port \K\d+' driver.log)
}

close_browser() {
    fetch --request DELETE "$driver" >/dev/null || true
    stop_background_jobs
    wait
    rm -rf "$suite_folder"
}

# open_browser: one for all the cases of a script, since starting it takes longer than most of them.
open_browser() {
    command -v chromium chromedriver curl jq | (($(wc -l) == 4)) || return 0
    cd "$suite_folder" || exit
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage
        --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
        "--user-data-dir=$PWD/profile")
    # Chromium will not start as root with its sandbox on.
    ((EUID != 0)) || flags+=(--no-sandbox)

    : >driver.log
    HOME=$PWD chromedriver --port=0 >driver.log 2>&1 &
    trap close_browser EXIT
    wait_until driver_has_started
    drive /session "$(printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" \
        '{capabilities: {alwaysMatch: {"goog:chromeOptions": {$binary, args: [inputs]}}}}')"
    driver+=/session/$(driven_text sessionId)
}

# visit URL [WIDTH]
visit() {
    require chromium chromedriver
    devtools Emulation.setDeviceMetricsOverride \
        "{\"width\": ${2-1100}, \"height\": 620, \"deviceScaleFactor\": 1, \"mobile\": false}"
    drive /url '{"url": "about:blank"}'
    drive /url "{\"url\": \"$1\"}"
    point_at h1
}

# devtools COMMAND JSON
devtools() { drive /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"; }

# set_offline true|false
set_offline() {
    drive /chromium/network_conditions \
        "{\"network_conditions\": {\"offline\": $1, \"latency\": 0, \"throughput\": -1}}"
}

# screenshot NAME: into the folder $SCREENSHOTS, if that is set.
screenshot() {
    [[ -z ${SCREENSHOTS-} ]] || fetch "$driver/screenshot" | jq -r .value | base64 -d >"$SCREENSHOTS/$1.png"
}

# evaluate EXPRESSION: prints a string as it is, and anything else as JSON.
evaluate() {
    local script="const value = (${1//$'\n'/ }) ?? null;" encoded
    script+=" return encodeURIComponent(typeof value == 'string' ? value : JSON.stringify(value))"
    drive /execute/sync "{\"script\": \"${script//\"/\\\"}\", \"args\": []}"
    encoded=$(driven_text value) || return
    printf '%b\n' "${encoded//%/\\x}"
}

evaluates_true() { [[ $(evaluate "$1") == true ]]; }

# shows SELECTOR TEXT: whether the element's value or text has that in it.
shows() {
    [[ $(evaluate "(node => node?.value ?? node?.innerText)(document.querySelector('$1'))") == *"$2"* ]]
}

is_hidden() { evaluates_true "document.querySelector('$1').hidden"; }
text_of() { evaluate "document.querySelector('$1').innerText"; }

locate() {
    drive /element "{\"using\": \"css selector\", \"value\": \"${1//\"/\\\"}\"}"
    driven_text "$ELEMENT"
}

click() { drive "/element/$(locate "$1")/click" '{}'; }
type_into() { drive "/element/$(locate "$1")/value" "{\"text\": \"$2\"}"; }

# use_mouse SELECTOR ACTION...: moves to the element's middle, then does each, such as "pointerDown".
use_mouse() {
    local action actions
    actions='{"type": "pointerMove", "x": 0, "y": 0, "duration": 0, "origin": '
    actions+="{\"$ELEMENT\": \"$(locate "$1")\"}}"
    for action in "${@:2}"; do
        actions+=", {\"type\": \"$action\", \"button\": 0}"
    done
    drive /actions "{\"actions\": [{\"type\": \"pointer\", \"id\": \"mouse\", \"actions\": [$actions]}]}"
}

point_at() { use_mouse "$1"; }
double_click() { use_mouse "$1" pointerDown pointerUp pointerDown pointerUp; }
