/* Making, configuring and freeing the moving parts of a world. */
#include "loop/order.h"
#include "plugin/plugins.h"
#include "tick/state.h"

bool ticking_create(tw_world *world)
{
    struct ticking *ticking = memory_zeroed(1, sizeof *ticking);

    world->ticking = ticking;
    if (!ticking)
        return false;
    ticking->clock.scale = 1;
    ticking->held_at = UINT64_MAX;
    ticking->bus.calls = &world->thread.calls;
    ticking->bus.subscriptions = &world->subscriptions;
    ticking->bus.store = &world->store;
    inputs_init(&ticking->inputs);
    workers_init(&ticking->workers);
    return events_init(&ticking->bus.events);
}

void ticking_free(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    if (!ticking)
        return;
    workers_free(&ticking->workers);
    tasks_discard(ticking, NULL);
    member_leave(ticking->member);
    restored_free(ticking->restored);
    jobs_free(&ticking->jobs);
    inputs_free(&ticking->inputs);
    schedule_free(&ticking->schedule);
    outbox_free(&ticking->outbox);
    bus_free(&ticking->bus);
    map_free(&ticking->streams);
    array_free(&ticking->tasks);
    array_free(&ticking->resets);
    array_free(&ticking->aligned);
    array_free(&ticking->probes);
    memory_free(ticking);
    world->ticking = NULL;
}

void ticking_drop_owner(tw_world *world, owner_id owner)
{
    struct ticking *ticking = world->ticking;

    tasks_discard(ticking, &owner);
    holds_set(world->contexts.items[owner], UINT64_MAX);
    schedule_drop_owner(&ticking->schedule, owner);
    events_drop_owner(&ticking->bus.events, owner);
    outbox_forget_types(&ticking->outbox);
    jobs_forget_types(&ticking->jobs);
    restored_free(ticking->restored);
    ticking->restored = NULL;
}

static void check_subscribers(const tw_world *world, struct order_problems *problems)
{
    const struct bus *bus = &world->ticking->bus;

    for (const struct subscription *each = world->subscriptions.first; each; each = each->next) {
        if (bus_has_unknown_topic(bus, each)) {
            struct error *error = order_problems_next(problems);

            events_unknown(&bus->events, each->topic, error);
            error_blame(error, each->callback.author);
        }
    }
}

static tw_status build(tw_world *world, const rule_array *rules, struct error *error)
{
    struct ticking *ticking = world->ticking;
    struct schedule *schedule = &ticking->schedule;
    struct order_problems problems = {.logger = &world->logger, .last = error};
    struct draft draft;

    for (size_t i = 0; i < schedule->all.count; i++) {
        struct system *system = schedule->all.items[i];

        system->plugin_rank = plugins_rank(world, system->author->owner);
    }
    schedule->store = &world->store;
    schedule->host = tw_world_context(world)->author;
    check_subscribers(world, &problems);
    draft_make(&draft, schedule, rules, &problems);
    if (!problems.count && ticking->member &&
        member_declare(ticking->member, &ticking->bus.events, error) != TW_OK)
        problems.count++;
    if (!problems.count)
        draft_commit(&draft);
    draft_free(&draft);
    return problems.count ? error->status : TW_OK;
}

tw_status ticking_build_schedule(tw_world *world, struct error *error)
{
    return build(world, &world->ticking->schedule.rules, error);
}

tw_status ticking_set_rules(tw_world *world, const struct rule *rules, size_t count,
                            struct error *error)
{
    struct schedule *schedule = &world->ticking->schedule;
    rule_array copy = {0};
    tw_status status = TW_OK;

    if (!schedule_copy_rules(schedule, rules, count, &copy) || !groups_foresee(schedule, &copy))
        status = error_no_memory(error);
    else if (schedule->is_built)
        status = build(world, &copy, error);
    if (status == TW_OK) {
        const rule_array old = schedule->rules;

        schedule->rules = copy;
        copy = old;
    }
    array_free(&copy);
    return status;
}

tw_status tw_world_share_bus(tw_world *world, tw_bus *bus)
{
    struct calls *calls = &world->thread.calls;
    struct ticking *ticking = world->ticking;

    if (!bus || ticking->member || world->stage != STAGE_BUILDING)
        return calls_misuse(calls, __func__, "a world joins one bus, before its start");
    ticking->member = member_join(bus);
    return ticking->member ? TW_OK : calls_no_memory(calls, __func__);
}

void ticking_hold_inputs(tw_world *world)
{
    inputs_hold(&world->ticking->inputs);
}

void ticking_release_inputs(tw_world *world)
{
    if (!inputs_release(&world->ticking->inputs))
        calls_no_memory(&world->thread.calls, "tw_input");
}

void ticking_set_mode(tw_world *world, tw_mode mode)
{
    world->ticking->mode = mode;
    changes_repeat(&world->changes, mode == TW_MODE_RESIMULATION);
    inputs_close(&world->ticking->inputs, mode == TW_MODE_REPLAY);
}

void ticking_clear_posts(tw_world *world)
{
    posts_clear(&world->ticking->outbox.posts);
}

bool ticking_add_probe(tw_world *world, const struct probe *probe)
{
    posts_close(&world->ticking->outbox.posts);
    return array_push(&world->ticking->probes, *probe);
}

void ticking_remove_probe(tw_world *world, const struct probe *probe)
{
    probe_array *probes = &world->ticking->probes;

    for (size_t i = probes->count; i-- > 0;) {
        if (probes->items[i].notify == probe->notify && probes->items[i].data == probe->data)
            array_remove(probes, i);
    }
}

void ticking_tell(const tw_world *world, enum probe_kind kind)
{
    PROBE(&world->ticking->probes, .kind = kind);
}

bool ticking_related(tw_world *world, const struct author *a, const struct author *b)
{
    struct schedule *schedule = &world->ticking->schedule;
    struct system *first = schedule_find(schedule, NULL, a->name);
    struct system *second = schedule_find(schedule, NULL, b->name);

    return first && second && schedule_related(schedule, first, second);
}

bool ticking_any_callback(const tw_world *world, callback_test *test, const void *data)
{
    const struct ticking *ticking = world->ticking;

    for (size_t i = 0; i < ticking->schedule.order.count; i++) {
        const struct system_definition *system = &ticking->schedule.order.items[i]->definition;

        if (test(&system->run, data) || test(&system->begin, data) || test(&system->end, data) ||
            test(&system->merge, data))
            return true;
    }
    for (size_t i = 0; i < ticking->tasks.count; i++) {
        if (test(&ticking->tasks.items[i].callback, data))
            return true;
    }
    return false;
}
