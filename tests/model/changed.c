#include "model/changed.h"
#include "model/actions.h"

#include <stdio.h>

static scope terms;
static component watched;
static void (*after_run)(void);

/* The reference does not follow the last run, at shutdown. */
static void look(tw_context *tw, const tw_batch *batch)
{
    const char *values = tw_read_type(batch, types[watched]);

    for (size_t row = 0; !tw_is_last_run(tw) && row < batch->count; row++) {
        const int who = reference_find(batch->entities[row]);

        require(who != NOBODY && reference_sees(&terms, who), "a stray changed row");
        model.state.entities[who].shown =
            subject_number(watched, values + row * types[watched]->bytes);
    }
}

static void end_run(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_is_last_run(tw))
        return;
    for (int who = 0; who < model.state.entity_count; who++) {
        const entity *it = &model.state.entities[who];

        require(!reference_sees(&terms, who) || it->shown == it->now.values[watched],
                "\"%s\" missed the change of %s on entity %d", terms.text, types[watched]->name,
                who);
    }
    after_run();
}

void changed_open(void (*after)(void))
{
    char text[2 * sizeof terms.text];

    do
        draw_scope(&terms, false);
    while (!(terms.required & WITH_VALUE));
    watched = (component)__builtin_ctz(terms.required & WITH_VALUE);
    after_run = after;
    snprintf(text, sizeof text, "changed %s, %s", types[watched]->name, terms.text);
    narrate("look at \"%s\"", text);
    tw_register_system(
        host, TW_DESC(tw_system_desc, .name = "look", .query = text, .run = look, .end = end_run));
}

static void flip_switches(uint32_t set)
{
    for (int who = 0; who < model.state.entity_count; who++) {
        entity *it = &model.state.entities[who];

        for (component what = 0; what < COMPONENTS; what++) {
            if (!(set & it->now.has & BIT(what)))
                continue;
            it->now.off ^= BIT(what);
            tw_enable_type(host, it->handle, types[what], !(it->now.off & BIT(what)));
        }
    }
}

void changed_write_behind_switches(void (*step)(void))
{
    const uint32_t set = (terms.required | terms.excluded | terms.alternatives) & ENABLEABLE;

    if (!set)
        return;
    narrate("write behind the switches");
    flip_switches(set);
    for (int who = 0; who < model.state.entity_count; who++) {
        if (model.state.entities[who].now.has & BIT(watched))
            act_set_on(who, watched);
    }
    step();
    flip_switches(set);
    step();
}
