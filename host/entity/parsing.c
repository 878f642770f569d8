/* Reading values from JSON text, for tools. */
#include "context/context.h"
#include "reflect/layout.h"
#include "reflect/value_reader.h"

tw_status tw_parse_field(tw_context *tw, const tw_field *field, void *value, const char *json)
{
    struct error error = {0};

    if (!field || !field->name || !tw_kind_size((tw_kind)field->kind) ||
        field->bytes < tw_kind_size((tw_kind)field->kind) || !value || !json)
        return calls_misuse(context_calls(tw), __func__, "it needs a field, a value and text");
    if (value_parse(NULL, field, (char *)value + field->offset, field->bytes, json, &error))
        return context_refuse(tw, &error);
    return TW_OK;
}

tw_status tw_parse_value(tw_context *tw, const tw_type *type, void *value, const char *json)
{
    struct error error = {0};

    if (layout_check(type, &error) || !value || !json)
        return calls_misuse(context_calls(tw), __func__, "it needs a type, a value and text");
    if (value_parse(type, NULL, value, type->bytes, json, &error))
        return context_refuse(tw, &error);
    return TW_OK;
}
