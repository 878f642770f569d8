#include "reflect/migration.h"

static bool judge_field(const tw_type *from, const tw_field *field, const tw_type *to,
                        const struct loss_policy *policy)
{
    const enum field_fate fate = field_fate(field, to);
    struct error loss;

    if (fate == FIELD_KEPT)
        return true;
    if (fate == FIELD_REMOVED)
        error_set(&loss, TW_BAD_INPUT, "field \"%s\" of \"%s\" (it is no longer listed)",
                  field->name, from->name);
    else if (fate == FIELD_SHORTENED)
        error_set(&loss, TW_BAD_INPUT,
                  "the last elements of field \"%s\" of \"%s\" (it is shorter)", field->name,
                  from->name);
    else
        error_set(&loss, TW_BAD_INPUT, "field \"%s\" of \"%s\" cannot change from %s to %s",
                  field->name, from->name, layout_kind_name((tw_kind)field->kind),
                  layout_kind_name((tw_kind)tw_find_field(to, field->name)->kind));
    return policy->accepts(policy->data, fate == FIELD_UNRELATED ? LOSS_OF_VALUE : LOSS_OF_PLACE,
                           loss.message);
}

bool migration_judge_fields(const tw_type *from, const tw_type *to,
                            const struct loss_policy *policy)
{
    for (uint32_t i = 0; i < from->field_count; i++) {
        if (!judge_field(from, &from->fields[i], to, policy))
            return false;
    }
    return true;
}

tw_status migration_run(char *out, const tw_type *to, const char *values, const tw_type *from,
                        size_t count, const struct loss_policy *policy)
{
    struct conversion conversion = {0};
    tw_status status = TW_OK;
    struct error loss;

    if (!conversion_plan(&conversion, from, to, false))
        status = TW_NO_MEMORY;
    else if (policy && (!migration_judge_fields(from, to, policy) ||
                        (!conversion_is_lossless(&conversion, values, count, &loss) &&
                         !policy->accepts(policy->data, LOSS_OF_VALUE, loss.message))))
        status = TW_BAD_INPUT;
    else
        conversion_run(&conversion, out, values, count);
    conversion_free(&conversion);
    return status;
}
