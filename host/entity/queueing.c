/* Queueing destroys, adds, removes and changes of parent. */
#include "entity/queueing.h"

#include "change/last_words.h"
#include "change/monitors.h"
#include "entity/access.h"
#include "entity/queries.h"

#include <limits.h>
#include <tickwell/values.h>

struct type *thread_command_type(struct thread_state *thread, const tw_type *descriptor,
                                 bool has_value, const char *call)
{
    struct type *type = thread_type(thread, descriptor, call);

    if (type && type->is_local)
        calls_misuse(&thread->calls, call, "an entity has \"%s\" from its spawn or not at all",
                     type->layout.name);
    else if (type && type->builtin)
        calls_misuse(&thread->calls, call, "only the host adds and removes \"%s\"",
                     type->layout.name);
    else if (type && has_value && (type->flags & TW_BUFFER))
        calls_misuse(&thread->calls, call,
                     "buffer \"%s\" starts empty; fill it with tw_append once the entity has it",
                     type->layout.name);
    else
        return type;
    return NULL;
}

struct release {
    struct thread_state *thread;
    const struct type *type;
    const void *values;
    size_t count;
};

static void run_release(void *data)
{
    const struct release *release = data;

    thread_release_given(release->thread, release->type, release->values, release->count);
}

/* The hook gets copies, which lie on the stack since this must also work without memory. */
void thread_release_given(struct thread_state *thread, const struct type *type, const void *values,
                          size_t count)
{
    if (!values || !type->release.function)
        return;
    if (thread->job) {
        workers_run_alone(thread->workers, thread->worker, run_release,
                          &(struct release){thread->main, type, values, count});
        return;
    }

    const size_t size = type->value_size;
    char *copy = __builtin_alloca_with_align(size, CACHE_LINE * CHAR_BIT);
    for (size_t i = 0; i < count; i++)
        type_release_value(type, memcpy(copy, (const char *)values + i * size, size),
                           &thread->calls);
}

/* A job keeps the plugin's own text, as the world's pool is not for threads. */
static inline const char *site_to_keep(tw_context *tw, const char *site)
{
    return thread_in_job(tw->thread) ? site : changes_site(&tw->world->changes, site);
}

static struct run new_run(tw_context *tw, enum operation operation, const char *site)
{
    return (struct run){
        .operation = operation,
        .author = context_calls(tw)->frame->author,
        .site = site_to_keep(tw, site),
    };
}

static bool append(struct thread_state *thread, const struct run *model, const tw_entity *entities,
                   size_t count, const void *values, size_t stride, const char *call)
{
    if (!count ||
        (!calls_out_of_memory(&thread->calls) && commands_begin(thread_commands(thread), model) &&
         commands_append(&thread->commands, entities, count, values, stride)))
        return true;
    calls_no_memory(&thread->calls, call);
    return false;
}

/* Returns how many it has queued. Each goes to the queue for its kind. A job has one for both,
 * until it is merged. */
static size_t queue(struct thread_state *thread, const struct run *model, const tw_entity *entities,
                    size_t count, const char *values, size_t stride, const char *call)
{
    if (thread->main || !store_has_locals(thread->store))
        return append(thread, model, entities, count, values, stride, call) ? count : 0;

    struct changes *changes = &world_of_main_thread(thread)->changes;
    const bool was_local = changes->is_local;
    size_t done = 0;
    for (size_t alike = 0; done < count; done += alike) {
        alike = store_count_alike(thread->store, entities + done, count - done);
        changes_select(changes, index_is_local(entities[done].index));
        if (!append(thread, model, entities + done, alike, values ? values + done * stride : NULL,
                    stride, call))
            break;
    }
    changes_select(changes, was_local);
    return done;
}

static bool may_touch(struct thread_state *thread, tw_entity entity, const char *call)
{
    if (!store_knows_as_local(thread->store, entity) ||
        tw_same(thread_sight(thread, entity), entity))
        return true;
    calls_misuse(
        &thread->calls, call,
        "entity %u:%u is local, and the simulation loses sight of it at the first submission",
        entity.index, entity.generation);
    return false;
}

static bool may_queue(struct thread_state *thread, const tw_entity *entities, size_t count,
                      const char *call)
{
    if (count && !entities) {
        calls_misuse(&thread->calls, call, "the entities are null");
        return false;
    }
    if (!store_has_locals(thread->store) || !count)
        return calls_allow(&thread->calls, change_limit(!count), call);
    for (size_t i = 0; i < count; i++) {
        if (!calls_allow(&thread->calls, change_limit(index_is_local(entities[i].index)), call) ||
            !may_touch(thread, entities[i], call))
            return false;
    }
    return true;
}

size_t tw_destroy_entities(tw_context *tw, const tw_entity *entities, size_t count,
                           const char *site)
{
    static const char call[] = "tw_destroy";
    struct thread_state *thread = tw->thread;
    size_t first_requests = 0;

    if (!may_queue(thread, entities, count, call) || calls_out_of_memory(&thread->calls))
        return 0;
    if (!thread_in_job(thread))
        return changes_destroy(&tw->world->changes, entities, count, TW_CAUSE_DESTROY, site);

    const struct run model = new_run(tw, OP_DESTROY, site);
    for (size_t i = 0; i < count; i++)
        first_requests += store_can_doom(thread->store, entities[i]) &&
                          queue(thread, &model, &entities[i], 1, NULL, 0, call);
    return first_requests;
}

static NEVER_INLINE bool destroy_first(tw_context *tw, tw_entity entity, const char *site)
{
    const bool first = tw_destroy_entities(tw, &entity, 1, site) == 1;

    if (first && !thread_in_job(tw->thread))
        thread_open_tray(tw->thread, TW_DESTROY_, NULL, site);
    return first;
}

bool tw_tray_destroys_first_(const tw_context *tw)
{
    return commands_last_destroy_is_first(&tw->thread->commands);
}

bool tw_destroy_entity(tw_context *tw, tw_entity entity, const char *site)
{
    if (tw_tray_put_(tw, &tw->thread->shortcuts.changes, TW_DESTROY_, &entity, NULL, NULL, site))
        return tw_tray_destroys_first_(tw);
    return destroy_first(tw, entity, site);
}

size_t tw_destroy_matches(tw_context *tw, const tw_query *query, const char *site)
{
    struct cursor cursor;
    size_t count = 0;

    if (!thread_start_cursor(tw->thread, &cursor, query, "tw_destroy_all"))
        return 0;
    while (cursor_next(&cursor))
        count += tw_destroy_entities(tw, cursor.view.batch.entities, cursor.view.batch.count, site);
    return count;
}

/* The model of an add or a remove; its type is null if the call is refused. */
static struct run component_run(tw_context *tw, enum operation operation, const tw_type *descriptor,
                                const void *values, const char *site, const char *call)
{
    struct run run = new_run(tw, operation, site);

    run.type = thread_command_type(tw->thread, descriptor, values != NULL, call);
    run.has_values = values && run.type && run.type->value_size;
    return run;
}

static size_t request_of(const struct run *model)
{
    if (model->operation == OP_REMOVE)
        return TW_REMOVE_;
    return model->has_values ? TW_ADD_VALUE_ : TW_ADD_;
}

static void change_entities(tw_context *tw, enum operation operation, const tw_entity *entities,
                            size_t count, const tw_type *type, const void *values, const char *site)
{
    const char *call = operation == OP_ADD ? "tw_add" : "tw_remove";
    const struct run model = component_run(tw, operation, type, values, site, call);
    struct thread_state *thread = tw->thread;

    if (!model.type || !count)
        return;

    const size_t size = model.type->value_size;
    const size_t queued = may_queue(thread, entities, count, call)
                              ? queue(thread, &model, entities, count, values, size, call)
                              : 0;
    if (queued < count) {
        thread_release_given(thread, model.type,
                             values ? (const char *)values + queued * size : NULL, count - queued);
        return;
    }
    thread_open_tray(thread, request_of(&model), type, site);
}

/* The same for the one entity of a call that the tray does not take. It leaves refusals and local
 * entities to the plain way. */
static NEVER_INLINE void change_entity(tw_context *tw, enum operation operation, tw_entity entity,
                                       const tw_type *descriptor, const void *value,
                                       const char *site)
{
    struct thread_state *thread = tw->thread;
    const struct recent_type *recent = &thread->recent[descriptor_hash(descriptor)];
    struct type *type = recent->type;
    const bool is_allowed = recent->descriptor == descriptor && !type->builtin &&
                            !(value && (type->flags & TW_BUFFER)) &&
                            !(thread->calls.frame->limits & NO_CHANGES) &&
                            !calls_failed(&thread->calls) &&
                            !(store_has_locals(thread->store) &&
                              (index_is_local(entity.index) || tw->world->changes.is_local));
    struct run *run = is_allowed ? commands_draft(thread_commands(thread)) : NULL;

    if (UNLIKELY(!run)) {
        change_entities(tw, operation, &(tw_entity){entity.index, entity.generation}, 1, descriptor,
                        value, site);
        return;
    }
    run->operation = operation;
    run->type = type;
    run->author = thread->calls.frame->author;
    run->site = site_to_keep(tw, site);
    run->has_values = value && type->value_size;

    const size_t request = request_of(run);
    if (commands_queue_draft(&thread->commands, entity, value)) {
        thread_open_tray(thread, request, descriptor, site);
    } else {
        calls_no_memory(&thread->calls, operation == OP_ADD ? "tw_add" : "tw_remove");
        thread_release_given(thread, type, value, 1);
    }
}

void tw_add_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value,
                 const char *site)
{
    if (!tw_tray_put_(tw, &tw->thread->shortcuts.changes, value ? TW_ADD_VALUE_ : TW_ADD_, &entity,
                      type, value, site))
        change_entity(tw, OP_ADD, entity, type, value, site);
}

void tw_remove_type(tw_context *tw, tw_entity entity, const tw_type *type, const char *site)
{
    if (!tw_tray_put_(tw, &tw->thread->shortcuts.changes, TW_REMOVE_, &entity, type, NULL, site))
        change_entity(tw, OP_REMOVE, entity, type, NULL, site);
}

void tw_add_to_entities(tw_context *tw, const tw_entity *entities, size_t count,
                        const tw_type *type, const void *values, const char *site)
{
    change_entities(tw, OP_ADD, entities, count, type, values, site);
}

void tw_remove_from_entities(tw_context *tw, const tw_entity *entities, size_t count,
                             const tw_type *type, const char *site)
{
    change_entities(tw, OP_REMOVE, entities, count, type, NULL, site);
}

/* Queues one more add, which gives the entity a copy of the value that it was to get. */
static void *queue_own_value(tw_context *tw, tw_entity entity, struct type *type,
                             struct last_word last, const char *site, const char *call)
{
    struct commands *commands = thread_commands(tw->thread);
    struct run model = new_run(tw, OP_ADD, site);

    model.type = type;
    model.has_values = true;
    /* With the room reserved, a shared value stays where it is. */
    if (!array_reserve_more(&commands->values, type->value_size + CACHE_LINE))
        calls_no_memory(context_calls(tw), call);
    else if (queue(tw->thread, &model, &entity, 1,
                   last.word == WORD_SHARED_VALUE ? commands->values.items + last.value
                                                  : type->layout.defaults,
                   0, call))
        return commands->values.items + commands->values.count - type->value_size;
    return thread_scratch(tw->thread, 1, type->value_size);
}

static void *edit_queued(tw_context *tw, tw_entity entity, const tw_type *type, const char *site)
{
    static const char call[] = "tw_edit_queued";
    struct thread_state *thread = tw->thread;
    struct type *known = thread_type(thread, type, call);
    struct last_word last;

    if (!known || !access_holds(thread, known, HOLDS_VALUE, call) ||
        !may_queue(thread, &entity, 1, call))
        return thread_scratch(thread, 1, type ? type->bytes : 0);
    /* The add that the caller counts on may have found no memory. */
    if (calls_out_of_memory(&thread->calls) ||
        !commands_last_word(thread_commands(thread), thread->store, entity, known, &last)) {
        calls_no_memory(&thread->calls, call);
        return thread_scratch(thread, 1, known->value_size);
    }
    if (last.word == WORD_REMOVE)
        return NULL;
    if (last.word == WORD_VALUE)
        return thread->commands.values.items + last.value;
    if (last.word == WORD_SHARED_VALUE ||
        (last.word == WORD_ADD && !store_find(thread->store, entity, known).column))
        return queue_own_value(tw, entity, known, last, site, call);
    return tw_edit_type(tw, entity, type);
}

void *tw_edit_queued_type(tw_context *tw, tw_entity entity, const tw_type *type, const char *site)
{
    if (thread_in_job(tw->thread))
        return edit_queued(tw, entity, type, site);

    struct changes *changes = &tw->world->changes;
    const bool was_local = changes_select(changes, store_knows_as_local(changes->store, entity));
    void *value = edit_queued(tw, entity, type, site);
    changes_select(changes, was_local);
    return value;
}

static bool queue_whole(struct thread_state *thread, struct run model, const struct table *table,
                        const void *value)
{
    struct commands *commands = thread_commands(thread);

    model.table = table->home;
    if (!array_reserve_more(&commands->values, run_value_size(&model) + CACHE_LINE) ||
        !commands_begin(commands, &model))
        return false;
    array_last(&commands->runs).count = table->count;
    return array_append(&commands->values, value, run_value_size(&model));
}

static void change_matches(tw_context *tw, enum operation operation, const tw_query *query,
                           const tw_type *type, const void *value, const char *site,
                           const char *call)
{
    const struct run model = component_run(tw, operation, type, value, site, call);
    struct thread_state *thread = tw->thread;
    struct cursor cursor;

    if (!model.type ||
        !calls_allow(&thread->calls, change_limit(query && query->needs_local), call) ||
        !thread_start_cursor(thread, &cursor, query, call))
        return;
    if (value && type_owns_values(model.type)) {
        calls_misuse(&thread->calls, call,
                     "\"%s\" has a release hook, so entities cannot share a value",
                     model.type->layout.name);
        return;
    }
    while (cursor_next(&cursor)) {
        const struct view *view = &cursor.view;

        if (view->batch.count < view->table->count || model.type->pool || view->table->is_local ||
            thread_in_job(thread))
            queue(thread, &model, view->batch.entities, view->batch.count, value, 0, call);
        else if (!queue_whole(thread, model, view->table, value))
            calls_no_memory(&thread->calls, call);
    }
}

void tw_add_to_matches(tw_context *tw, const tw_query *query, const tw_type *type,
                       const void *value, const char *site)
{
    change_matches(tw, OP_ADD, query, type, value, site, "tw_add_all");
}

void tw_remove_from_matches(tw_context *tw, const tw_query *query, const tw_type *type,
                            const char *site)
{
    change_matches(tw, OP_REMOVE, query, type, NULL, site, "tw_remove_all");
}

void tw_set_parent_of(tw_context *tw, tw_entity child, tw_entity parent, const char *site)
{
    static const char call[] = "tw_set_parent";
    struct run model = new_run(tw, OP_PARENT, site);

    model.has_values = true;
    if (tw_same(child, GLOBAL_ENTITY) || tw_same(parent, GLOBAL_ENTITY))
        calls_misuse(context_calls(tw), call, "the global entity has no parent and no children");
    else if (index_is_local(parent.index) && !index_is_local(child.index))
        calls_misuse(context_calls(tw), call,
                     "entity %u:%u is local, so its children must be local too", parent.index,
                     parent.generation);
    else if (may_queue(tw->thread, &child, 1, call) && may_touch(tw->thread, parent, call))
        queue(tw->thread, &model, &child, 1, (const char *)&parent, sizeof parent, call);
}

static void merge_run(tw_context *main, const struct commands *job, const struct run *run)
{
    if (run->operation == OP_SPAWN) {
        spawns_merge(main, job, run);
        return;
    }

    const tw_entity *entities = job->entities.items + run->first;
    const char *values = run->has_values ? job->values.items + run->values : NULL;
    if (run->operation == OP_DESTROY) {
        tw_destroy_entities(main, entities, run->count, run->site);
    } else if (run->operation == OP_PARENT) {
        struct run model = new_run(main, OP_PARENT, run->site);

        model.has_values = true;
        queue(main->thread, &model, entities, run->count, values, sizeof(tw_entity),
              "tw_set_parent");
    } else {
        change_entities(main, run->operation, entities, run->count, &run->type->layout, values,
                        run->site);
    }
}

void thread_merge_commands(tw_context *main, struct thread_state *job)
{
    for (size_t r = 0; r < job->commands.runs.count; r++) {
        if (job->commands.runs.items[r].count)
            merge_run(main, &job->commands, &job->commands.runs.items[r]);
    }
    commands_clear(&job->commands);
    /* Without memory, the rest waits for the next merge. */
    while (job->retired.count &&
           monitors_retire_value(&main->world->changes, array_last(&job->retired).type,
                                 &array_last(&job->retired).buffer))
        job->retired.count--;
}
