#include "request.h"

#include <stdlib.h>

const char *request_text(const struct request *request, const char *key)
{
    return json_string_value(json_object_get(request->arguments, key));
}

/* Has the host read a JSON string as a field of that kind. False for any other JSON. */
static bool parse_string(tw_context *tw, const json_t *string, tw_kind kind, void *value)
{
    const tw_field field = {
        .name = "argument", .kind = kind, .bytes = (uint32_t)tw_kind_size(kind)};
    char *json = json_is_string(string) ? json_dumps(string, JSON_ENCODE_ANY) : NULL;
    const bool parsed = json && tw_parse_field(tw, &field, value, json) == TW_OK;

    free(json);
    return parsed;
}

bool request_number(tw_context *tw, const struct request *request, const char *key, uint64_t least,
                    uint64_t most, uint64_t *value)
{
    const json_t *argument = json_object_get(request->arguments, key);

    if (!argument)
        return true;
    if (json_is_integer(argument))
        *value = (uint64_t)json_integer_value(argument);
    else if (!parse_string(tw, argument, TW_UINT64, value))
        return false;
    return *value >= least && *value <= most;
}

tw_entity request_handle(tw_context *tw, const struct request *request, const char *key)
{
    tw_entity handle;

    return parse_string(tw, json_object_get(request->arguments, key), TW_ENTITY, &handle)
               ? handle
               : tw_null();
}
