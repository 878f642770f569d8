#include "diagnose/trace.h"

#include "base/text.h"
#include "context/world.h"
#include "diagnose/mirror.h"
#include "diagnose/report.h"
#include "reflect/compare.h"

#include <inttypes.h>

enum { VALUE_TEXT_SIZE = 400 };

struct subject {
    char *text;              /* "Body.pos" */
    const struct type *type; /* null until it is resolved */
    const char *member;      /* "pos", within `text`; null for the component alone */
};

/* A value that a queued add is about to overwrite. */
struct replacement {
    tw_entity entity;
    const struct type *type;
    const struct author *author;
    const char *site;
    size_t old_value; /* in `old_values` */
};

struct writer {
    const struct author *author;
    const char *site;
    const char *words; /* stand for the author if there is none */
};

struct tracer {
    tw_world *world;
    ARRAY(struct subject) subjects;
    bool follows_values;
    struct mirror mirror;
    bool stale;      /* the mirror must be taken afresh */
    uint64_t looked; /* the store's time when the mirror was last brought up to date */
    /* Callbacks are told apart only inside a tick: restores and reloads, which happen outside,
     * call hooks while the store is in pieces. So does a pass until it is applied. */
    bool ticking;
    bool applying;
    const struct frame *submitter;
    const struct author *running; /* the system, or the work after a tick */
    struct writer writer;
    ARRAY(struct replacement) replacements;
    struct map replaced; /* by word_key: one more than the index of the replacement */
    byte_array old_values;
};

static bool member_has(const char *member, const tw_field *field)
{
    const size_t length = strlen(member);

    return strncmp(field->name, member, length) == 0 &&
           (field->name[length] == '\0' || field->name[length] == '.');
}

static bool traces_type(const struct tracer *tracer, const struct type *type, bool for_values)
{
    for (size_t i = 0; i < tracer->subjects.count; i++) {
        const struct subject *subject = &tracer->subjects.items[i];
        if (subject->type == type && (subject->member || !for_values))
            return true;
    }
    return false;
}

static bool traces_field(const struct tracer *tracer, const struct type *type,
                         const tw_field *field)
{
    for (size_t i = 0; i < tracer->subjects.count; i++) {
        const struct subject *subject = &tracer->subjects.items[i];
        if (subject->type == type && subject->member && member_has(subject->member, field))
            return true;
    }
    return false;
}

/* Lines. */

static void begin_line(const struct tracer *tracer, struct error *line, tw_entity entity)
{
    error_set(line, TW_OK, "tick %" PRIu64 ": ", tw_tick_number(tw_world_context(tracer->world)));
    describe_entity(line, &tracer->world->store, entity);
}

static void end_line(const struct tracer *tracer, struct error *line, const struct writer *writer)
{
    if (writer->author) {
        error_append(line, " by ");
        describe_author(line, writer->author, writer->site);
    } else {
        error_append(line, " %s", writer->words);
    }
    log_line(&tracer->world->logger, TW_INFO, "trace", "%s", line->message);
}

/* One field, or all if `field` is null; "none" for a null value. */
static void append_value(struct error *line, const tw_type *type, const tw_field *field,
                         const char *value)
{
    char text[VALUE_TEXT_SIZE] = "none";
    size_t length = 0;

    if (value)
        length = field ? tw_format_field(field, value, text, sizeof text)
                       : tw_format_value(type, value, text, sizeof text);
    error_append(line, " %s%s", text, length >= sizeof text ? "..." : "");
}

static const char *verb_of(const struct change_note *note)
{
    switch (note->cause) {
    case TW_CAUSE_SPAWN:
        return "spawned with";
    case TW_CAUSE_DESTROY:
        return note->operation == OP_ADD ? "gained" : "destroyed with";
    case TW_CAUSE_UNLOAD:
        return note->operation == OP_ADD ? "gained" : "unloaded with";
    case TW_CAUSE_SHUTDOWN:
        return note->operation == OP_ADD ? "gained" : "destroyed at shutdown with";
    default:
        return note->operation == OP_ADD ? "gained" : "lost";
    }
}

void tracer_note_change(struct tracer *tracer, const struct change_note *note)
{
    struct error line;

    if (!note->type || !traces_type(tracer, note->type, false))
        return;
    begin_line(tracer, &line, note->entity);
    error_append(&line, " %s %s", verb_of(note), note->type->layout.name);
    if (note->value && !(note->type->flags & TW_BUFFER))
        append_value(&line, &note->type->layout, NULL, note->value);
    end_line(tracer, &line, &(struct writer){note->author, note->site, ""});
}

/* Either value is null for an item that one of two buffers lacks. */
static void log_fields(const struct tracer *tracer, const struct value_change *change, size_t item)
{
    const struct type *type = change->column->type;
    struct error line;

    for (size_t i = 0; i < type->layout.field_count; i++) {
        const tw_field *field = &type->layout.fields[i];

        if (!traces_field(tracer, type, field) ||
            (change->before && change->after &&
             !field_differs(field, change->before, change->after)))
            continue;
        begin_line(tracer, &line, change->entity);
        error_append(&line, " %s", type->layout.name);
        if (type->flags & TW_BUFFER)
            error_append(&line, "[%zu]", item);
        error_append(&line, ".%s", field->name);
        append_value(&line, &type->layout, field, change->before);
        error_append(&line, " ->");
        append_value(&line, &type->layout, field, change->after);
        end_line(tracer, &line, &tracer->writer);
    }
}

static const char *item_of(const struct buffer *buffer, const struct type *type, size_t item)
{
    return item < buffer->count ? (const char *)buffer->items + item * type->layout.bytes : NULL;
}

static void log_change(void *data, const struct value_change *change)
{
    const struct type *type = change->column->type;

    if (!(type->flags & TW_BUFFER)) {
        log_fields(data, change, 0);
        return;
    }

    const struct buffer *before = (const void *)change->before;
    const struct buffer *after = (const void *)change->after;
    for (size_t item = 0; item < larger(before->count, after->count); item++) {
        const struct value_change part = {change->column, change->entity,
                                          item_of(before, type, item), item_of(after, type, item)};
        log_fields(data, &part, item);
    }
}

/* Following writes. */

/* What is written to an entity that is still queued shows in the line of its spawn. */
static bool wants_column(const void *data, const struct table *table, const struct column *column)
{
    return table->home == table && !column->is_switch && traces_type(data, column->type, true);
}

static void look(struct tracer *tracer, struct writer writer, uint64_t since)
{
    if (!tracer->follows_values)
        return;
    tracer->writer = writer;
    if (!(tracer->stale ? mirror_take(&tracer->mirror) : mirror_compare(&tracer->mirror, since)))
        report_no_memory(tracer->world);
    tracer->stale = false;
    tracer->looked = tracer->world->store.time - 1; /* the stamp of a running system's writes */
}

static struct writer present_writer(const struct tracer *tracer)
{
    const struct calls *calls = &tracer->world->thread.calls;

    return (struct writer){
        .author = calls->frame == &calls->root ? tracer->running : calls->frame->author,
        .words = tracer->ticking ? "by an input" : "between ticks",
    };
}

void tracer_switch(struct tracer *tracer)
{
    const struct frame *frame = tracer->world->thread.calls.frame;
    /* Hooks are called per entity, so a look around each would take quadratic time. */
    const bool may_have_written =
        !(frame->limits & NO_TRANSIENT_WRITES && frame->limits & NO_WRITES) &&
        !(tracer->world->changes.submitting && frame == tracer->submitter);

    if (tracer->follows_values && tracer->ticking && !tracer->applying && may_have_written)
        look(tracer, present_writer(tracer), tracer->looked);
}

static bool note_replacement(struct tracer *tracer, const struct run *run, tw_entity entity)
{
    const struct store *store = &tracer->world->store;
    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));
    const char *old = table->home == table ? store_value(store, entity, run->type) : NULL;
    struct replacement replacement = {entity, run->type, run->author, run->site,
                                      tracer->old_values.count};

    if (!old)
        return true;

    struct map_entry *entry = map_insert(&tracer->replaced, word_key(entity, run->type));
    if (!entry || !array_append(&tracer->old_values, old, run->type->value_size))
        return false;
    if (entry->number) {
        tracer->replacements.items[entry->number - 1] = replacement;
        return true;
    }
    if (!array_push(&tracer->replacements, replacement))
        return false;
    entry->number = tracer->replacements.count;
    return true;
}

static bool note_replacements(struct tracer *tracer)
{
    const struct commands *commands = thread_commands(&tracer->world->thread);

    tracer->replacements.count = 0;
    tracer->old_values.count = 0;
    map_clear(&tracer->replaced);
    for (size_t r = 0; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        if (run->operation != OP_ADD || !run->has_values || !traces_type(tracer, run->type, true))
            continue;
        for (size_t i = 0; i < run->count; i++) {
            if (!note_replacement(tracer, run, run_entity(commands, run, i)))
                return false;
        }
    }
    return true;
}

static void log_replacements(struct tracer *tracer)
{
    const struct store *store = &tracer->world->store;

    for (size_t i = 0; i < tracer->replacements.count; i++) {
        const struct replacement *replacement = &tracer->replacements.items[i];
        const struct cell cell = store_find(store, replacement->entity, replacement->type);
        const struct column *column = cell.column;

        if (!column)
            continue;
        tracer->writer = (struct writer){replacement->author, replacement->site, ""};
        log_change(tracer, &(struct value_change){column, replacement->entity,
                                                  tracer->old_values.items + replacement->old_value,
                                                  column_at(column, cell.row)});
    }
}

void tracer_pass(struct tracer *tracer, bool applied)
{
    if (!tracer->follows_values)
        return;
    tracer->applying = !applied;
    tracer->submitter = tracer->world->thread.calls.frame;
    tracer->stale |= applied;
    look(tracer, present_writer(tracer), 0);
    if (applied)
        log_replacements(tracer);
    else if (!note_replacements(tracer))
        report_no_memory(tracer->world);
}

void tracer_restored(struct tracer *tracer)
{
    tracer->stale = true;
    look(tracer, present_writer(tracer), 0);
}

/* Subjects. */

static tw_status refuse_member(const struct type *type, const char *member, struct error *error)
{
    struct suggestion suggestion = {.word = member};

    for (size_t i = 0; i < type->layout.field_count; i++)
        suggestion_consider(&suggestion, type->layout.fields[i].name);
    error_append(error, "\"%s\" has no listed field \"%s\"", type->layout.name, member);
    if (suggestion.best)
        return error_suggest(error, &suggestion);
    for (size_t i = 0; i < type->layout.field_count; i++)
        error_append(error, "%s%s", i ? ", " : "; it has ", type->layout.fields[i].name);
    return error->status;
}

/* The type that the longest part of `text` before a dot, or all of it, names. If there is none,
 * `text` is left cut at its first dot. */
static const struct type *find_owner(const struct types *types, char *text)
{
    const struct type *type = types_find(types, text);

    for (char *dot = strrchr(text, '.'); !type && dot; dot = strrchr(text, '.')) {
        *dot = '\0';
        type = types_find(types, text);
    }
    return type;
}

static tw_status resolve(const struct types *types, struct subject *subject, struct error *error)
{
    char *name = text_copy(subject->text);

    if (!name)
        return error_no_memory(error);

    const struct type *type = find_owner(types, name);
    const char *member = subject->text[strlen(name)] ? subject->text + strlen(name) + 1 : NULL;
    bool found = type && !type->builtin && !member;
    for (size_t i = 0; type && member && i < type->layout.field_count; i++)
        found |= member_has(member, &type->layout.fields[i]);
    error_set(error, found ? TW_OK : TW_BAD_INPUT, "cannot trace \"%s\": ", subject->text);
    if (found) {
        *subject = (struct subject){subject->text, type, member};
    } else if (!type) {
        error_append(error, "unknown component \"%s\"", name);
        types_suggest(types, name, error);
    } else if (member) {
        refuse_member(type, member, error);
    } else {
        error_append(error, "it is built in; trace one of the entity's own components");
    }
    memory_free(name);
    return error->status;
}

static void follow(struct tracer *tracer, const struct subject *subject)
{
    if (!subject->member)
        return;
    tracer->follows_values = true;
    tracer_restored(tracer);
}

/* Waits for the first submission or, in a world that starts from a snapshot, the first tick: by
 * then the scenes or the snapshot have introduced their tags. */
static void resolve_early_subjects(struct tracer *tracer)
{
    tw_world *world = tracer->world;
    struct error error;

    if (!world->was_populated || world->stage != STAGE_RUNNING)
        return;
    for (size_t i = 0; i < tracer->subjects.count; i++) {
        struct subject *subject = &tracer->subjects.items[i];

        if (subject->type)
            continue;
        if (resolve(&world->store.types, subject, &error) == TW_OK)
            follow(tracer, subject);
        else
            calls_fail(&world->thread.calls, error.status, "%s", error.message);
    }
}

tw_status tracer_add(struct tracer *tracer, const char *text, struct error *error)
{
    struct subject subject = {.text = text_copy(text)};
    tw_status status = TW_OK;

    if (!subject.text || !array_reserve_more(&tracer->subjects, 1))
        status = error_no_memory(error);
    else if (tracer->world->was_populated)
        status = resolve(&tracer->world->store.types, &subject, error);
    if (status != TW_OK) {
        memory_free(subject.text);
        return status;
    }
    look(tracer, present_writer(tracer), 0);
    array_put(&tracer->subjects, subject);
    follow(tracer, &subject);
    return TW_OK;
}

void tracer_probe(struct tracer *tracer, const struct probe_note *note)
{
    switch (note->kind) {
    case PROBE_TICK:
    case PROBE_DEFERRED:
        resolve_early_subjects(tracer);
        look(tracer, present_writer(tracer), 0);
        tracer->ticking = note->kind == PROBE_TICK && !note->ends;
        tracer->running = note->ends ? NULL : note->author;
        break;
    case PROBE_SYSTEM:
        look(tracer, present_writer(tracer), note->ends ? 0 : tracer->looked);
        tracer->running = note->ends ? NULL : note->author;
        break;
    case PROBE_SUBMISSION:
        tracer->applying = false;
        resolve_early_subjects(tracer);
        break;
    default:
        break;
    }
}

struct tracer *tracer_new(tw_world *world)
{
    struct tracer *tracer = memory_zeroed(1, sizeof *tracer);

    if (tracer) {
        tracer->world = world;
        tracer->mirror = (struct mirror){
            .store = &world->store, .wants = wants_column, .changed = log_change, .data = tracer};
    }
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    for (size_t i = 0; i < tracer->subjects.count; i++)
        memory_free(tracer->subjects.items[i].text);
    array_free(&tracer->subjects);
    mirror_free(&tracer->mirror);
    array_free(&tracer->replacements);
    map_free(&tracer->replaced);
    array_free(&tracer->old_values);
    memory_free(tracer);
}
