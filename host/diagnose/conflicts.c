#include "diagnose/conflicts.h"

#include "base/text.h"
#include "diagnose/report.h"
#include "plugin/needs.h"
#include "tick/ticking.h"

#include <inttypes.h>

#define NO_CONFLICT SIZE_MAX

/* Entries and verdicts whose hashes agree form a list; `earlier` is one more than an index. */
struct window_entry {
    struct touch touch;
    size_t earlier;
};

/* What has been decided about two authors and one subject, so that repeats are only counted. */
struct verdict {
    struct touch touch;
    const struct author *other;
    size_t conflict; /* an index, or NO_CONFLICT if the two are ordered */
    size_t earlier;
};

void window_clear(struct window *window)
{
    map_clear(&window->newest);
    window->entries.count = 0;
}

void window_free(struct window *window)
{
    map_free(&window->newest);
    array_free(&window->entries);
}

static uint64_t hash_with_subject(const struct touch *touch, uint64_t number)
{
    return (number * 0x9E3779B97F4A7C15ULL + (uintptr_t)(touch->field ? touch->field : touch->name))
               << 1 |
           1;
}

static bool same_subject(const struct touch *a, const struct touch *b)
{
    return a->kind == b->kind && a->name == b->name && a->field == b->field;
}

static void log_conflict(tw_world *world, const tw_conflict *conflict, const char *role)
{
    static const char *const verbs[] = {[TW_CONFLICT_FIELD] = "change",
                                        [TW_CONFLICT_EVENT] = "send",
                                        [TW_CONFLICT_RENDERER] = "set the renderer's"};
    const char *advice = role
                             ? "; give them different priorities, or make one plugin need the other"
                             : "; order them with before or after";
    struct error line;

    error_set(&line, TW_OK, "race in tick %" PRIu64 ": ", conflict->tick);
    if (conflict->second)
        error_append(&line, "%ss \"%s\" and \"%s\" both %s %s", role ? role : "system",
                     conflict->first, conflict->second, verbs[conflict->kind], conflict->subject);
    else
        error_append(&line, "system \"%s\" writes %s", conflict->first, conflict->subject);
    if (!tw_is_null(conflict->entity)) {
        error_append(&line, conflict->kind == TW_CONFLICT_EVENT ? " to " : " of ");
        describe_entity(&line, &world->store, conflict->entity);
    }
    log_line(&world->logger, TW_WARNING, NULL, "%s%s", line.message,
             conflict->second ? advice : " through a read-only term; make it mut and use tw_write");
}

static bool is_same_conflict(const tw_conflict *a, const tw_conflict *b)
{
    return a->kind == b->kind && a->subject == b->subject &&
           ((a->first == b->first && a->second == b->second) ||
            (a->first == b->second && a->second == b->first));
}

/* Finds or adds the conflict for a verdict. All its texts are interned. */
static bool convict(struct conflicts *conflicts, struct verdict *verdict)
{
    const struct touch *touch = &verdict->touch;
    tw_world *world = conflicts->world;
    char *subject = text_format("%s%s%s", touch->name, touch->field ? "." : "",
                                touch->field ? touch->field : "");
    const tw_conflict conflict = {
        .kind = touch->kind,
        .first = verdict->other ? verdict->other->name : touch->author->name,
        .second = verdict->other ? touch->author->name : NULL,
        .subject = subject ? text_intern(&world->authors.texts, subject) : NULL,
        .entity = touch->entity,
        .tick = tw_tick_number(tw_world_context(world)),
    };

    memory_free(subject);
    if (!conflict.subject)
        return false;
    for (verdict->conflict = 0; verdict->conflict < conflicts->found.count; verdict->conflict++) {
        if (is_same_conflict(&conflicts->found.items[verdict->conflict], &conflict))
            return true;
    }
    if (!array_push(&conflicts->found, conflict))
        return false;
    log_conflict(world, &conflict, touch->role);
    return true;
}

/* A plugin orders its own subscriptions, and makes them after those of the plugins it needs. */
static bool are_ordered(tw_world *world, const struct touch *touch, const struct author *earlier)
{
    if (!touch->role)
        return ticking_related(world, earlier, touch->author);
    return earlier->owner == touch->author->owner ||
           needs_include(world, touch->author->owner, earlier->owner);
}

static const struct verdict *verdict_on(struct conflicts *conflicts, const struct touch *touch,
                                        const struct author *other)
{
    struct map_entry *list = map_insert(
        &conflicts->by_pair, hash_with_subject(touch, (uintptr_t)touch->author ^ (uintptr_t)other));

    if (!list || !array_reserve_more(&conflicts->verdicts, 1))
        return NULL;
    for (size_t at = list->number; at; at = conflicts->verdicts.items[at - 1].earlier) {
        const struct verdict *known = &conflicts->verdicts.items[at - 1];

        if (same_subject(&known->touch, touch) && known->touch.author == touch->author &&
            known->touch.role == touch->role && known->other == other)
            return known;
    }

    struct verdict verdict = {*touch, other, NO_CONFLICT, list->number};
    if (!(other && are_ordered(conflicts->world, touch, other)) && !convict(conflicts, &verdict))
        return NULL;
    array_put(&conflicts->verdicts, verdict);
    list->number = conflicts->verdicts.count;
    return &array_last(&conflicts->verdicts);
}

static bool judge(struct conflicts *conflicts, const struct touch *touch,
                  const struct author *other)
{
    const struct verdict *verdict = verdict_on(conflicts, touch, other);

    if (verdict && verdict->conflict != NO_CONFLICT)
        conflicts->found.items[verdict->conflict].count++;
    return verdict != NULL;
}

bool conflicts_touch(struct conflicts *conflicts, struct window *window, const struct touch *touch)
{
    if (touch->kind == TW_CONFLICT_READ_ONLY)
        return judge(conflicts, touch, NULL);

    struct map_entry *list =
        map_insert(&window->newest, hash_with_subject(touch, entity_key(touch->entity)));
    if (!list || !array_reserve_more(&window->entries, 1))
        return false;
    for (size_t at = list->number; at; at = window->entries.items[at - 1].earlier) {
        const struct touch *earlier = &window->entries.items[at - 1].touch;

        if (!same_subject(earlier, touch) || !tw_same(earlier->entity, touch->entity))
            continue;
        /* An author's calls in a window follow one another, so its own entry is the newest. */
        if (earlier->author == touch->author)
            return true;
        if (!judge(conflicts, touch, earlier->author))
            return false;
    }
    array_put(&window->entries, (struct window_entry){*touch, list->number});
    list->number = window->entries.count;
    return true;
}

void conflicts_forget_verdicts(struct conflicts *conflicts)
{
    map_clear(&conflicts->by_pair);
    conflicts->verdicts.count = 0;
}

size_t conflicts_visit(const struct conflicts *conflicts, tw_context *tw, tw_conflict_fn *visit,
                       void *data)
{
    for (size_t i = 0; visit && i < conflicts->found.count; i++)
        visit(tw, &conflicts->found.items[i], data);
    return conflicts->found.count;
}

void conflicts_free(struct conflicts *conflicts)
{
    array_free(&conflicts->found);
    map_free(&conflicts->by_pair);
    array_free(&conflicts->verdicts);
}
