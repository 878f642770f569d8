#include "scenes.h"

tw_world *world;
tw_context *tw;
int copies_allowed;
int blocks_held;

static char *last_dump;

static void release_block(tw_context *context TW_UNUSED, void *value)
{
    Holder *holder = value;

    blocks_held -= holder->block != NULL;
    free(holder->block);
}

static tw_status copy_block(tw_context *context TW_UNUSED, void *copy, const void *value)
{
    Holder *holder = copy;

    if (copies_allowed-- <= 0)
        return TW_FAILED;
    holder->block = malloc(sizeof *holder->block);
    ck_assert_ptr_nonnull(holder->block);
    *holder->block = *((const Holder *)value)->block;
    blocks_held++;
    return TW_OK;
}

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

void new_world(void)
{
    free_world();
    world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged));
    ck_assert_ptr_nonnull(world);
    tw = tw_world_context(world);
    tw_component(tw, Position);
    tw_component(tw, Body);
    tw_component(tw, Numbers);
    tw_component(tw, Link);
    tw_component(tw, BigFish);
    tw_component_with(tw, Stop, TW_BUFFER | TW_ENABLEABLE);
    tw_component_with(tw, Switched, TW_ENABLEABLE);
    tw_component_with(tw, Cleanup, TW_CLEANUP);
    tw_component_with(tw, Transient, TW_TRANSIENT);
    tw_register_component(tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Copied),
                                      .release = release_block, .copy = copy_block));
    tw_register_component(
        tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Unique), .release = release_block));
    assert_ok(tw_partition(tw, "Fed, Hungry"));
}

void start_world(void)
{
    new_world();
    assert_ok(tw_world_start(world));
    logged[0] = '\0';
}

static void finish(void)
{
    free_world();
    free(last_dump);
    last_dump = NULL;
    ck_assert_int_eq(blocks_held, 0);
}

TCase *scene_case(const char *name)
{
    TCase *tests = tcase_create(name);

    tcase_add_checked_fixture(tests, start_world, finish);
    return tests;
}

const char *quoted(const char *text)
{
    static char copy[4096];

    ck_assert_uint_lt(strlen(text), sizeof copy);
    snprintf(copy, sizeof copy, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

tw_status try_load(const char *json, tw_scene *scene)
{
    return tw_load_scene_text(tw, "s.json", quoted(json), strlen(json), scene);
}

void submit(void)
{
    assert_ok(tw_submit(tw));
}

tw_scene load(const char *json)
{
    tw_scene scene;

    assert_ok(try_load(json, &scene));
    submit();
    return scene;
}

tw_entity named(const char *name)
{
    const tw_entity entity = tw_find(tw, name);

    ck_assert_msg(!tw_is_null(entity), "nothing is named %s", name);
    return entity;
}

static bool write_to_file(void *file, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

const char *dump(void)
{
    size_t size = 0;

    free(last_dump);
    FILE *file = open_memstream(&last_dump, &size);
    assert_ok(tw_write_scene(tw, write_to_file, file));
    ck_assert_int_eq(fclose(file), 0);
    return last_dump;
}

void reload_from_dump(void)
{
    const char *text = dump();

    start_world();
    assert_ok(tw_load_scene_text(tw, "dump", text, strlen(text), NULL));
    submit();
    ck_assert_str_eq(logged, "");
}

int occurrences(const char *text, const char *part)
{
    int count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("scenes");

    suite_add_tcase(suite, loading_case());
    suite_add_tcase(suite, refusals_case());
    suite_add_tcase(suite, lines_case());
    suite_add_tcase(suite, prefabs_case());
    suite_add_tcase(suite, trees_case());
    suite_add_tcase(suite, dumps_case());
    suite_add_tcase(suite, fields_case());
    suite_add_tcase(suite, snapshots_case());
    return suite;
}
