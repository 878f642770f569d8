/* Writing a world as a scene, an entity a line, in memory that does not grow with the entities. */
#include "base/text.h"
#include "io/output.h"
#include "reflect/printer.h"
#include "scene/scenes.h"

#include <stdio.h>

enum { DUMP_BUFFER = 16 * 1024 };

struct dump {
    struct printer printer; /* first, so that print_reference can find the rest */
    tw_world *world;
    const struct store *store;
    const struct tree *prefab; /* that is being printed, or null */
    byte_array name;           /* the last one invented */
    bool out_of_memory;
    bool needs_global;
    bool has_locals;      /* the caller sees them */
    bool may_name_locals; /* it is printing one */
    size_t members;       /* in the open section */
};

/* One component of an entity or of a prefab. */
struct piece {
    const struct type *type;
    const char *values;
    size_t count;
    bool off;
};

/* An entity's row, or else a recipe. */
struct subject {
    const struct table *table;
    uint32_t row;
    const struct pools *pools;
    const struct recipe *recipe;
};

static bool is_dumped(const struct type *type)
{
    return (!type->builtin || type->is_local) && !(type->flags & TW_TRANSIENT);
}

static size_t piece_count(const struct subject *subject)
{
    return subject->recipe ? subject->recipe->ingredients.count
                           : subject->table->column_count + subject->pools->list.count;
}

/* The pools follow the table's columns. */
static struct cell cell_at(const struct subject *subject, size_t number)
{
    const struct table *table = subject->table;

    if (number < table->column_count)
        return (struct cell){&table->columns[number], subject->row};
    if (table->is_local)
        return (struct cell){0};
    return store_find(table->store, table->entities[subject->row],
                      subject->pools->list.items[number - table->column_count]->type);
}

/* False for one that is left out. */
static bool piece_at(const struct subject *subject, size_t number, struct piece *piece)
{
    if (subject->recipe) {
        const struct ingredient *ingredient = &subject->recipe->ingredients.items[number];

        *piece = (struct piece){ingredient->type, recipe_value(subject->recipe, ingredient, 0),
                                ingredient->count, ingredient->off};
        return is_dumped(piece->type);
    }

    const struct cell cell = cell_at(subject, number);
    const struct column *column = cell.column;
    if (!column || column->is_switch || !is_dumped(column->type))
        return false;
    *piece = (struct piece){.type = column->type, .off = column_is_off(column, cell.row)};
    piece->values = column_items(column, cell.row, &piece->count);
    return true;
}

/* Who gets a name as their key. Local entities come last, so that no other's key depends on them.
 */
static bool find_holder(const struct store *store, const char *name, bool local, uint32_t *holder)
{
    return names_find(&store->names, name, holder) ||
           (local && names_find(&store->local_names, name, holder));
}

/* A name that stands for this entity alone: its own if it can, or else that with its index. */
static const char *unique_name(struct dump *dump, uint32_t index)
{
    const struct names *names = &dump->store->names;
    const char *own = names_get(names, index);
    const bool is_usable = own && text_is_utf8(own, strlen(own));
    uint32_t holder = 0;
    char number[16] = "";

    if (is_usable && find_holder(dump->store, own, true, &holder) && holder == index)
        return own;

    const char *stem = is_usable ? own : index ? "" : "world";
    if (index || is_usable)
        (void)snprintf(number, sizeof number, "#%u", index);
    dump->name.count = 0;

    bool built = array_append(&dump->name, stem, strlen(stem)) &&
                 array_append(&dump->name, number, strlen(number) + 1);
    while (built && find_holder(dump->store, dump->name.items, dump->has_locals, &holder)) {
        array_last(&dump->name) = '#';
        built = array_push(&dump->name, '\0');
    }
    dump->out_of_memory |= !built;
    return built ? dump->name.items : "";
}

static void print_path(struct printer *printer, const struct tree *prefab, uint32_t number)
{
    const struct node *node = tree_at(prefab, number);

    if (node->parent == NO_NODE) {
        print_text(printer, "\".");
        return;
    }
    print_path(printer, prefab, node->parent);
    print_text(printer, "/");
    print_escaped(printer, node->name, strlen(node->name));
}

static void print_reference(struct printer *printer, tw_entity entity)
{
    struct dump *dump = (struct dump *)printer;
    const entity_record record = entities_find(&dump->store->entities, entity);
    const struct table *table = store_table_of(dump->store, record);

    if (dump->prefab && is_tree_reference(entity) && entity.index < dump->prefab->nodes.count) {
        print_path(printer, dump->prefab, entity.index);
        print_text(printer, "\"");
        return;
    }
    if (!record || table->is_tombstone || table->home != table ||
        (table->is_local && !dump->may_name_locals)) {
        print_text(printer, "null");
        return;
    }
    dump->needs_global |= table->is_global;

    const char *name = unique_name(dump, entity.index);
    print_text(printer, dump->prefab && dump->prefab->nodes.count > 1 ? "\"/" : "\"");
    print_escaped(printer, name, strlen(name));
    print_text(printer, "\"");
}

static void print_component(struct printer *printer, const struct piece *piece)
{
    const tw_type *layout = &piece->type->layout;
    const bool is_buffer = piece->type->flags & TW_BUFFER;

    print_text(printer, is_buffer ? ": [" : ": ");
    for (size_t i = 0; i < piece->count; i++) {
        print_text(printer, i ? ", " : "");
        print_value(printer, layout, piece->values + i * layout->bytes);
    }
    print_text(printer, is_buffer ? "]" : "");
}

enum list { TAGS, COMPONENTS, OFF };

/* Prints one of an entry's lists unless it is empty, and returns what must come before the next. */
static const char *print_list(struct printer *printer, const struct subject *subject,
                              enum list list, const char *separator)
{
    static const char *const openings[] = {"\"tags\": [", "\"components\": {", "\"off\": ["};
    bool is_open = false;
    struct piece piece;

    for (size_t i = 0; i < piece_count(subject); i++) {
        if (!piece_at(subject, i, &piece) ||
            !(list == OFF ? piece.off : (list == TAGS) == !piece.type->layout.bytes))
            continue;
        print_text(printer, separator);
        print_text(printer, is_open ? "" : openings[list]);
        print_quoted(printer, piece.type->layout.name);
        if (list == COMPONENTS)
            print_component(printer, &piece);
        separator = ", ";
        is_open = true;
    }
    if (is_open)
        print_text(printer, list == COMPONENTS ? "}" : "]");
    return separator;
}

static const char *print_lists(struct printer *printer, const struct subject *subject,
                               const char *separator)
{
    for (enum list list = TAGS; list <= OFF; list++)
        separator = print_list(printer, subject, list, separator);
    return separator;
}

static void print_key(struct dump *dump, const char *name)
{
    print_text(&dump->printer, dump->members++ ? ",\n    " : "\n    ");
    print_quoted(&dump->printer, name);
    print_text(&dump->printer, ": ");
}

static void print_node(struct dump *dump, uint32_t number)
{
    struct printer *printer = &dump->printer;
    const struct node *node = tree_at(dump->prefab, number);
    const char *separator = "";

    print_text(printer, "{");
    if (node->count != 1) {
        print_format(printer, "\"count\": %u", node->count);
        separator = ", ";
    }
    separator = print_lists(printer, &(struct subject){.recipe = &node->recipe}, separator);
    for (uint32_t at = number + 1, printed = 0; printed < node->children.count; at++) {
        if (tree_at(dump->prefab, at)->parent != number)
            continue;
        print_text(printer, printed ? ", " : separator);
        print_text(printer, printed++ ? "" : "\"children\": {");
        print_quoted(printer, tree_at(dump->prefab, at)->name);
        print_text(printer, ": ");
        print_node(dump, at);
    }
    print_text(printer, node->children.count ? "}}" : "}");
}

static struct subject subject_of(const struct store *store, uint32_t index)
{
    const entity_record record = *entities_record(&store->entities, index);

    return (struct subject){
        .table = store_table_of(store, record), .row = record_row(record), .pools = &store->pools};
}

static void print_entity(struct dump *dump, uint32_t index)
{
    struct printer *printer = &dump->printer;
    const struct subject subject = subject_of(dump->store, index);
    const tw_entity above = store_parent(dump->store, index);
    const uint32_t parent = store_is_alive(dump->store, above) ? above.index : 0;
    const char *own = names_get(&dump->store->names, index);
    const char *key = unique_name(dump, index);

    dump->may_name_locals = subject.table->is_local;
    print_key(dump, key);
    print_text(printer, "{");
    if (parent) {
        print_text(printer, "\"parent\": ");
        print_quoted(printer, unique_name(dump, parent));
    }
    /* A child keeps its name, for the paths that lead through it. */
    if (parent && own && key != own && text_is_utf8(own, strlen(own))) {
        print_text(printer, ", \"name\": ");
        print_quoted(printer, own);
    }
    print_lists(printer, &subject, parent ? ", " : "");
    print_text(printer, "}");
}

/* Descendants follow their root, so that a load gives the children the same order. */
static void print_table(struct dump *dump, const struct table *table)
{
    const struct hierarchy *hierarchy = &dump->store->hierarchy;

    for (uint32_t row = 0; row < table->count && !dump->printer.failed; row++) {
        const uint32_t root = table->entities[row].index;

        if (hierarchy_get(hierarchy, root).parent)
            continue;
        for (uint32_t at = root; at; at = hierarchy_walk(hierarchy, root, at, true))
            print_entity(dump, at);
    }
}

/* Comes last, when it is known whether anything refers to it. */
static void print_global(struct dump *dump)
{
    const struct subject global = subject_of(dump->store, GLOBAL_ENTITY.index);
    struct piece piece;

    for (size_t i = 0; i < piece_count(&global); i++)
        dump->needs_global |= piece_at(&global, i, &piece);
    if (dump->needs_global)
        print_entity(dump, GLOBAL_ENTITY.index);
}

static tw_status print_entities(struct dump *dump, struct error *error)
{
    struct table **tables = store_sorted_tables(dump->store);

    if (!tables)
        return error_no_memory(error);
    dump->members = 0;
    print_text(&dump->printer, "\n  \"entities\": {");
    for (size_t i = 0; i < dump->store->tables.count; i++) {
        if (!tables[i]->is_tombstone && !tables[i]->is_global &&
            (dump->has_locals || !tables[i]->is_local))
            print_table(dump, tables[i]);
    }
    print_global(dump);
    print_text(&dump->printer, dump->members ? "\n  }" : "}");
    memory_free((void *)tables);
    return TW_OK;
}

static tw_status print_prefabs(struct dump *dump, struct error *error)
{
    struct prefab_walk walk = {0};

    for (struct prefab *prefab; (prefab = scene_list_next_prefab(scenes_of(dump->world), &walk));) {
        dump->prefab = prefab_tree(prefab, dump->world, error);
        if (!dump->prefab)
            return error->status;
        print_text(&dump->printer, dump->members ? "" : "\n  \"prefabs\": {");
        print_key(dump, prefab_name(prefab));
        print_node(dump, 0);
    }
    dump->prefab = NULL;
    print_text(&dump->printer, dump->members ? "\n  }," : "");
    return TW_OK;
}

static tw_status print_world(struct dump *dump, struct error *error)
{
    print_text(&dump->printer, "{");
    if (print_prefabs(dump, error) || print_entities(dump, error))
        return error->status;
    if (dump->needs_global) {
        print_text(&dump->printer, ",\n  \"worldEntity\": ");
        print_quoted(&dump->printer, unique_name(dump, GLOBAL_ENTITY.index));
    }
    if (dump->out_of_memory)
        return error_no_memory(error);
    print_text(&dump->printer, "\n}\n");
    if (!printer_flush(&dump->printer))
        return error_set(error, TW_FAILED, "the scene could not be written");
    return TW_OK;
}

static tw_status write_world(tw_context *tw, tw_write_fn *write, void *data, struct error *error)
{
    struct calls *calls = context_calls(tw);
    char buffer[DUMP_BUFFER];
    struct frame frame;
    struct dump dump = {
        .printer = {.buffer = buffer,
                    .capacity = sizeof buffer,
                    .drain = write,
                    .drain_data = data,
                    .print_entity = print_reference},
        .world = tw->world,
        .store = &tw->world->store,
        .has_locals = calls_see_locals(calls),
    };

    calls_enter(calls, &frame, calls->frame->author, READ_ONLY);
    frame.limited_as = "the writer of a scene";
    const tw_status status = print_world(&dump, error);
    calls_leave(calls);
    array_free(&dump.name);
    return status;
}

tw_status tw_write_scene(tw_context *tw, tw_write_fn *write, void *data)
{
    struct error error;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    if (!write)
        return calls_misuse(context_calls(tw), __func__, "the function is null");
    return write_world(tw, write, data, &error) ? context_refuse(tw, &error) : TW_OK;
}

tw_status tw_dump_scene(tw_context *tw, const char *path)
{
    struct error error;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");

    struct output *output = output_open(path, &error);
    if (!output)
        return context_refuse(tw, &error);
    /* If it was the output that failed, its commit knows why. */
    if (write_world(tw, output_drain, output, &error) && !output_failed(output)) {
        output_discard(output);
        return context_refuse(tw, &error);
    }
    return output_commit(output, &error) ? context_refuse(tw, &error) : TW_OK;
}
