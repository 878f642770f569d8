#include "request.h"

#include <stdlib.h>

const char *request_text(const struct request *request, const char *key)
{
    return json_string_value(json_object_get(request->arguments, key));
}

/* Returns what follows the digits, or null if there are none or they exceed `most`. */
static const char *read_digits(const char *text, uint64_t most, uint64_t *value)
{
    char *end = NULL;

    if (!text || *text < '0' || *text > '9')
        return NULL;
    *value = strtoull(text, &end, 10);
    return *value <= most ? end : NULL;
}

bool request_number(const struct request *request, const char *key, uint64_t least, uint64_t most,
                    uint64_t *value)
{
    const json_t *argument = json_object_get(request->arguments, key);

    if (!argument)
        return true;
    if (json_is_integer(argument)) {
        *value = (uint64_t)json_integer_value(argument);
        return *value >= least && *value <= most;
    }

    const char *rest = read_digits(json_string_value(argument), most, value);
    return rest && !*rest && *value >= least;
}

tw_entity handle_from_text(const char *text)
{
    uint64_t index = 0;
    uint64_t generation = 0;
    const char *rest = read_digits(text, UINT32_MAX, &index);

    rest = rest && *rest == ':' ? read_digits(rest + 1, UINT32_MAX, &generation) : NULL;
    return rest && !*rest ? (tw_entity){(uint32_t)index, (uint32_t)generation} : tw_null();
}
