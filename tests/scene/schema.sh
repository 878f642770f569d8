# shellcheck shell=bash
# `tickwell check --schema`, held against the loader by an independent validator.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

require_validator() {
    for python in /usr/bin/python3 python3; do
        "$python" -c 'import jsonschema' 2>/dev/null && return
    done
    skip "python3-jsonschema is not installed"
}

# verdicts SCHEMA SCENE [SCHEMA SCENE ...]: a line of "valid" or "invalid" for each.
verdicts() {
    "$python" - "$@" <<'END'
import json, sys
from jsonschema import Draft7Validator

validators = {}
for schema, scene in zip(sys.argv[1::2], sys.argv[2::2]):
    if schema not in validators:
        validators[schema] = Draft7Validator(json.load(open(schema)))
        Draft7Validator.check_schema(validators[schema].schema)
    print("valid" if validators[schema].is_valid(json.load(open(scene))) else "invalid", scene)
END
}

atelier() {
    printf '[world]\nscenes = scene.json\n[plugin.atelier]\n' >world.ini
    echo '{"$schema": "./schema.json", "prefabs": {"easel": {"tags": ["oak"]}}}' >scene.json
}

figure() {
    echo "{\"components\": {\"Figure\": {$1}}}"
}

test_the_schema_and_the_loader_agree() {
    local entry verdict pairs=() count=0
    require_validator
    atelier
    "$TICKWELL" check --schema schema.json
    while read -r verdict entry; do
        count=$((count + 1))
        echo "{\"prefabs\": {\"own\": {}}, \"entities\": {\"a\": $entry}}" >"$count.json"
        run "$TICKWELL" check --set "world.scenes=scene.json, $count.json"
        expect_status "$([[ $verdict == valid ]] && echo 0 || echo 2)"
        pairs+=(schema.json "$count.json")
        echo "$verdict $count.json" >>expected
    done <<END
valid {"prefab": "easel", "tags": ["Dry", "new", "tw_local"], "count": 2.0, "name": null}
valid {"prefab": "own", "children": {"b": {"count": 2, "children": {"c": {"tags": ["oak"]}}}}}
valid {"components": {"Figure": {}, "Dry": {}, "Stop": [{"weight": "-Infinity"}]}, "off": ["Figure"]}
valid $(figure '"box": {"at": {"x": 1.5}, "at.y": "nan"}, "mood": "ANGRY", "friend": null')
valid $(figure '"box.at.x": 1, "box.at": {"y": 2}, "mood": 7, "level": 255, "friend": "a"')
valid $(figure '"serial": "18446744073709551615", "legs": [-1], "shown": true, "label": "four"')
valid $(figure '"label": [255, 1]')
invalid {"component": {}}
invalid {"components": {"Figur": {}}}
invalid {"components": {"Destroyed": {}}}
invalid {"components": {"Stop": {"weight": 1}}}
invalid {"components": {"Stop": [{}]}, "off": ["Stop"]}
invalid {"tags": ["Figure"]}
invalid {"count": -1}
invalid {"children": {"b": {"parent": "a"}}}
invalid $(figure '"box": {"at": {"z": 1}}')
invalid $(figure '"box.at.x": "1,5"')
invalid $(figure '"mood": "ANGY"')
invalid $(figure '"level": 256')
invalid $(figure '"level": 1.5')
invalid $(figure '"serial": -1')
invalid $(figure '"legs": [1, 2, 3]')
invalid $(figure '"shown": 1')
invalid $(figure '"label": "seven"')
invalid $(figure '"friend": 3')
END
    expect_equal "$(verdicts "${pairs[@]}")" "$(<expected)"
}

test_the_bundled_scenes_and_their_dumps_are_valid() {
    local ini name scene pairs=()
    require_validator
    for ini in $(grep -l '^scenes = ' "$TEST_SOURCE_DIR"/config/*.ini); do
        name=$(basename "$ini" .ini)
        # A world may need a plugin that this build lacks.
        "$TICKWELL" check "$ini" --headless >/dev/null 2>&1 || continue
        "$TICKWELL" check "$ini" --headless --schema "$name.schema" >/dev/null
        for scene in $(sed -n 's/^scenes = \([^;]*\).*/\1/p' "$ini" | tr -d ,); do
            sed 's|\(^\| \)//.*||' "$TEST_SOURCE_DIR/config/$scene" >"$scene"
            pairs+=("$name.schema" "$scene")
        done
    done
    "$TICKWELL" run "$TEST_SOURCE_DIR/config/duel.ini" --headless --ticks 60 --dump dump.json \
        --set plugin.duel.bot=yes
    verdicts "${pairs[@]}" duel.schema dump.json >verdicts
    expect_in verdicts 'valid duel.json' 'valid pond.json' 'valid dump.json'
    expect_not_in verdicts invalid
}

test_a_world_that_skips_unknown_names_allows_them() {
    require_validator
    atelier
    "$TICKWELL" check --schema strict.json
    "$TICKWELL" check --schema lax.json --set world.unknown_components=skip
    echo '{"entities": {"a": {"components": {"Other": {}, "Figure": {"z": 1}}, "off": ["Other"]}}}' >a.json
    expect_equal "$(verdicts strict.json a.json lax.json a.json | xargs)" "invalid a.json valid a.json"
}

test_names_that_a_scene_may_add_to_are_offered() {
    require jq
    atelier
    run "$TICKWELL" check --schema - --verbose
    expect_stderr 'component Figure'
    expect_not_in "$STDERR" warning
    expect_equal "$(jq -c '.definitions | [."prefab-name", .tags.items | .anyOf[0].enum[]] | sort' "$STDOUT")" \
        '["Dry","easel","oak","tw_local"]'
}

test_only_a_schema_is_overwritten() {
    atelier
    cp scene.json kept
    "$TICKWELL" check --schema schema.json
    "$TICKWELL" check --schema schema.json
    for file in scene.json world.ini absent/schema.json; do
        run "$TICKWELL" check --schema "$file"
        expect_status 2
        expect_stderr "$file"
    done
    cmp scene.json kept
}

run_tests
