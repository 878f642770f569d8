#include "step_budget.h"

enum {
    TICKS_BETWEEN_MEASURES = 64,
    FEWEST_STEPS_WORTH_KEEPING = 8, /* a world too large for these is too slow to copy each step */
    SNAPSHOT_BYTES_PER_ENTITY = 16, /* beyond its row: its slot, and a share of names and parents */
    SNAPSHOT_BASE_BYTES = 4096
};

void step_budget_init(tw_context *tw, struct step_budget *budget)
{
    *budget = (struct step_budget){.lack = tw_is_reloading(tw) ? LACK_RELOADED : LACK_NO_STEP_YET};
    budget->most_steps = (uint32_t)tw_config_integer_between(tw, "history_steps", 120, 0, 100000);
    budget->most_bytes =
        (uint64_t)tw_config_integer_between(tw, "history_megabytes", 64, 0, 1 << 20) << 20;
}

/* The host does not say why it has no steps, but what happened since the last look does. */
static void look(tw_context *tw, struct step_budget *budget)
{
    const tw_reload_info *reload = tw_latest_reload(tw);
    const uint64_t reloads = reload ? reload->number : 0;
    const uint64_t step = tw_step_number(tw);
    const bool has_steps = tw_oldest_step(tw) < step;

    if (!has_steps && budget->had_steps && reloads != budget->reloads)
        budget->lack = LACK_RELOADED;
    else if (!has_steps && budget->asked_steps && step > budget->step)
        budget->lack = LACK_COPY_REFUSED;
    budget->step = step;
    budget->reloads = reloads;
    budget->had_steps = has_steps;
}

static void add_snapshot_bytes(tw_context *tw, const tw_archetype_info *info, void *data)
{
    (void)tw;
    *(uint64_t *)data += info->used_bytes + info->count * SNAPSHOT_BYTES_PER_ENTITY;
}

static uint64_t sparse_bytes(tw_context *tw)
{
    uint64_t bytes = 0;

    for (tw_id id = 1; id < tw_id_limit(tw); id++) {
        const tw_type *type = tw_type_by_id(tw, id);

        if (tw_component_flags_of(tw, id) & TW_SPARSE)
            bytes += tw_find_all(tw, type->name, NULL, 0) * (type->bytes + sizeof(tw_entity));
    }
    return bytes;
}

void step_budget_fit(tw_context *tw, struct step_budget *budget)
{
    uint64_t bytes = SNAPSHOT_BASE_BYTES + sparse_bytes(tw);

    look(tw, budget);
    tw_each_archetype(tw, add_snapshot_bytes, &bytes);

    const uint64_t fit = budget->most_bytes / bytes;
    if (fit >= budget->most_steps)
        budget->asked_steps = budget->most_steps;
    else
        budget->asked_steps = fit >= FEWEST_STEPS_WORTH_KEEPING ? (uint32_t)fit : 0;
    if (!budget->asked_steps)
        budget->lack = LACK_NO_STEP_YET;
    tw_keep_steps(tw, budget->asked_steps);
    budget->measured_entities = tw_entity_count(tw);
    budget->ticks_unmeasured = 0;
}

static void fit_later(tw_context *tw, void *budget)
{
    step_budget_fit(tw, budget);
}

void step_budget_end_tick(tw_context *tw, struct step_budget *budget)
{
    const size_t measured = budget->measured_entities;

    if (!budget->most_steps)
        return;
    look(tw, budget);
    if (++budget->ticks_unmeasured >= TICKS_BETWEEN_MEASURES ||
        tw_entity_count(tw) > measured + measured / 16)
        tw_defer(tw, fit_later, budget);
}

void step_budget_note_restore(tw_context *tw, struct step_budget *budget)
{
    budget->lack = LACK_RESTORED;
    budget->step = tw_step_number(tw);
}

const char *step_budget_explain(tw_context *tw, struct step_budget *budget)
{
    static const char *const reasons[] = {
        [LACK_NO_STEP_YET] = "no step has been taken since keeping began",
        [LACK_RESTORED] = "the world was put back to this step, and no earlier one is kept",
        [LACK_RELOADED] = "a reload forgot the kept steps",
        [LACK_COPY_REFUSED] = "the host cannot copy this world, and its log says why",
    };

    look(tw, budget);
    if (budget->had_steps)
        return NULL;
    if (!budget->most_steps)
        return "the inspector's history_steps is 0";
    if (!budget->asked_steps)
        return "the world is too large for the inspector's history_megabytes";
    return reasons[budget->lack];
}
