#include "store/saver.h"

enum { FIRST_HOOK_ROOM = 256 };

typedef size_t save_fn(tw_context *tw, const void *value, void *bytes, size_t capacity);

void saver_begin(struct saver *saver)
{
    saver->type_count = 0;
    if (!array_extend(&saver->types, saver->store->types.by_id.count))
        error_no_memory(saver->out.error);
}

void saver_end(struct saver *saver)
{
    for (size_t id = 0; id < saver->types.count; id++)
        packing_free(&saver->types.items[id].packing);
    saver->types.count = 0;
}

void saver_free(struct saver *saver)
{
    array_free(&saver->types);
    array_free(&saver->tables);
    array_free(&saver->scratch);
}

/* FORM_ABSENT for a type that is not transient means that its values must be refused. */
static enum value_form choose_form(const struct type *type, enum purpose purpose)
{
    if (purpose == FOR_FILE && (type->flags & TW_TRANSIENT))
        return FORM_ABSENT;
    if (type->flags & TW_BUFFER)
        return FORM_BUFFER;
    if (!type->release.function)
        return FORM_PLAIN;
    if (purpose == FOR_MEMORY && type->copy.function)
        return FORM_COPIED;
    if (type_can_save_and_load(type))
        return FORM_SAVED;
    return purpose == FOR_RELOAD ? FORM_CARRIED : FORM_ABSENT;
}

/* Writes the layout that the values will have. */
static void save_layout(struct saver *saver, struct written_type *written, const tw_type *layout)
{
    if (saver->purpose == FOR_FILE || written->form == FORM_SAVED)
        packing_begin(&written->packing, &saver->out, layout);
    else
        layout_write(&saver->out, layout);
}

static bool is_loose(const struct type *type)
{
    return !type->value_size && !type->registrants.count && !type->builtin;
}

void save_type(struct saver *saver, const struct type *type)
{
    if (!writer_ok(&saver->out))
        return;

    struct written_type *written = &saver->types.items[type->id];
    const bool known = written->number != 0;
    if (!known)
        written->number = ++saver->type_count;
    write_number(&saver->out, written->number - 1);
    if (known)
        return;

    written->form = choose_form(type, saver->purpose);
    write_number(&saver->out, written->form);
    write_number(&saver->out,
                 (type->flags & TW_TRANSIENT ? SAVED_TRANSIENT : 0) |
                     (type->flags & TW_ENABLEABLE ? SAVED_SWITCHED | SAVED_SWITCH_TIMES : 0) |
                     (is_loose(type) ? SAVED_LOOSE : 0));
    save_layout(saver, written, &type->layout);
}

void save_unused_tags(struct saver *saver)
{
    const struct types *types = &saver->store->types;
    size_t start = 0;

    for (size_t id = 0; id < types->by_id.count && writer_ok(&saver->out); id++) {
        const struct type *type = types->by_id.items[id];

        if (!type || !is_loose(type) || saver->types.items[id].number)
            continue;
        if (!start) {
            write_text(&saver->out, TAGS_SECTION);
            start = write_section_start(&saver->out);
        }
        save_type(saver, type);
    }
    if (start)
        write_section_end(&saver->out, start);
}

void save_archetype(struct saver *saver, const struct table *table)
{
    size_t count = 0;

    for (uint32_t i = 0; i < table->column_count; i++)
        count += !table->columns[i].is_switch;
    write_number(&saver->out, count);
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_switch)
            save_type(saver, table->columns[i].type);
    }
}

static void save_rows(struct saver *saver, const struct written_type *written, size_t size,
                      const char *values, size_t count)
{
    if (written->packing.layout)
        packing_write(&written->packing, &saver->out, values, count);
    else
        write_bytes(&saver->out, values, count * size);
}

static void save_buffers(struct saver *saver, const struct type *type, const char *values,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer buffer;

        memcpy(&buffer, values + i * sizeof buffer, sizeof buffer);
        write_number(&saver->out, buffer.count);
        save_rows(saver, &saver->types.items[type->id], type->layout.bytes, buffer.items,
                  buffer.count);
    }
}

static void save_owned(struct saver *saver, const struct type *type, const char *value)
{
    byte_array *scratch = &saver->scratch;
    size_t size = FIRST_HOOK_ROOM;

    /* The second try has the room that the first asked for. */
    for (int tries = 0; tries < 2; tries++) {
        if (!array_reserve(scratch, size)) {
            error_no_memory(saver->out.error);
            return;
        }
        size = ((save_fn *)type->save.function)(type->save.context, value, scratch->items,
                                                scratch->capacity);
        if (size <= scratch->capacity) {
            write_number(&saver->out, size);
            write_bytes(&saver->out, scratch->items, size);
            return;
        }
    }
    error_set(saver->out.error, TW_FAILED, "the save hook of \"%s\" keeps asking for more room",
              type->layout.name);
}

static void save_with_hook(struct saver *saver, const struct type *type, const char *values,
                           size_t count)
{
    struct frame frame;

    save_rows(saver, &saver->types.items[type->id], type->value_size, values, count);
    calls_enter(saver->calls, &frame, type->save.author, READ_ONLY);
    frame.limited_as = "a save hook";
    for (size_t i = 0; i < count && writer_ok(&saver->out); i++)
        save_owned(saver, type, values + i * type->value_size);
    calls_leave(saver->calls);
}

static void save_copies(struct saver *saver, const struct type *type, const char *values,
                        size_t count)
{
    /* Hooks are given pointers into the stream, so the copies are aligned in it. */
    const size_t start = saver->out.bytes->count + 1;
    const size_t gap = round_up(start, CACHE_LINE) - start;
    const size_t size = type->value_size;
    struct copies made = {.type = type, .offset = start + gap};

    write_number(&saver->out, gap);
    write_room(&saver->out, gap);

    char *copies = write_room(&saver->out, count * size);
    if (!copies || !array_reserve_more(saver->copies, 1)) {
        error_no_memory(saver->out.error);
        return;
    }

    const tw_status status = values_copy(type, copies, (struct originals){values, size, count},
                                         &made.count, saver->calls);
    array_put(saver->copies, made);
    if (status)
        error_set(saver->out.error, status, "the copy hook of \"%s\" failed", type->layout.name);
}

void save_values(struct saver *saver, const struct type *type, const char *values, size_t count)
{
    if (!writer_ok(&saver->out) || !count || !type->value_size)
        return;

    const struct written_type *written = &saver->types.items[type->id];
    if (written->form == FORM_PLAIN || written->form == FORM_CARRIED)
        save_rows(saver, written, type->value_size, values, count);
    else if (written->form == FORM_BUFFER)
        save_buffers(saver, type, values, count);
    else if (written->form == FORM_SAVED)
        save_with_hook(saver, type, values, count);
    else if (written->form == FORM_COPIED)
        save_copies(saver, type, values, count);
    else if (!(type->flags & TW_TRANSIENT))
        error_set(saver->out.error, TW_BAD_INPUT,
                  "component \"%s\" has a release hook, so it needs %s, or TW_TRANSIENT",
                  type->layout.name,
                  saver->purpose == FOR_FILE ? "save and load hooks"
                                             : "a copy hook, save and load hooks");
}

void save_record(struct saver *saver, const tw_type *layout, const void *value)
{
    struct written_type written = {0};

    if (!writer_ok(&saver->out))
        return;
    save_layout(saver, &written, layout);
    save_rows(saver, &written, layout->bytes, value, 1);
    packing_free(&written.packing);
}
