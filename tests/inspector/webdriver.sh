# shellcheck shell=bash
# As much of WebDriver as the tests need, with curl and jq.

# Keys, as the UTF-8 of WebDriver's private code points.
ENTER=$'\xee\x80\x87'
SELECT_ALL=$'\xee\x80\x89a\xee\x80\x80'

# drive PATH JSON: prints the reply's value.
drive() {
    fetch --fail-with-body --output driven.json --data-binary "$2" "$driver$1" ||
        fail "WebDriver refused $1 $2: $(head -c 400 driven.json)" >&2
    jq -cr .value driven.json
}

driver_has_started() {
    driver=http://127.0.0.1:$(grep -Po 'started successfully on port \K\d+' driver.log)
}

close_browser() {
    fetch --request DELETE "$driver" >/dev/null || true
    stop_background_jobs
}

# open_browser URL: the browser closes when the case ends.
open_browser() {
    require chromium chromedriver
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage
        --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
        '--window-size=1100,760' "--user-data-dir=$PWD/profile")
    # Chromium will not start as root with its sandbox on.
    ((EUID != 0)) || flags+=(--no-sandbox)

    : >driver.log
    HOME=$PWD chromedriver --port=0 >driver.log 2>&1 &
    wait_until driver_has_started
    drive /session "$(printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" \
        '{capabilities: {alwaysMatch: {"goog:chromeOptions": {$binary, args: [inputs]}}}}')" >/dev/null
    driver+=/session/$(jq -r .value.sessionId driven.json)
    trap close_browser EXIT
    drive /url "{\"url\": \"$1\"}" >/dev/null
}

# evaluate EXPRESSION
evaluate() {
    drive /execute/sync "{\"script\": \"return ${1//\"/\\\"}\", \"args\": []}"
}

evaluates_true() { [[ $(evaluate "$1") == true ]]; }

# shows SELECTOR TEXT: whether the element's value or text has that in it.
shows() {
    [[ $(evaluate "(node => node?.value ?? node?.innerText)(document.querySelector('$1'))") == *"$2"* ]]
}

locate() {
    drive /element "{\"using\": \"css selector\", \"value\": \"${1//\"/\\\"}\"}" | jq -r '.[]'
}

click() { drive "/element/$(locate "$1")/click" '{}' >/dev/null; }
type_into() { drive "/element/$(locate "$1")/value" "{\"text\": \"$2\"}" >/dev/null; }
