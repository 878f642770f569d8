/* Worlds that share the scenes of their start, without the plugin that has them do so. */
#include "plugins/helpers.h"
#include "support/allocator.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uchar.h>

enum { MOST_PARTS = 7 };

typedef struct {
    int32_t mass;
    tw_entity friend;
    char motto[24];
} Body;
TW_TYPE(Body, mass, friend, motto);
TW_TYPE_AS(Cargo, Body, mass, friend, motto);

static const char *scenes[4];

/* What one part has made of the scenes. */
struct part {
    tw_status status;
    char error[512];
    size_t entities, ghosts, locals;
    uint64_t checksum, global_checksum;
    bool knows_rare_tag;
};

static void ignore_log(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                       const char *source TW_UNUSED, const char *message TW_UNUSED)
{
}

static uint64_t id_as_key(tw_context *tw, tw_entity entity, void *data TW_UNUSED)
{
    return tw_get(tw, entity, tw_stable_id)->value;
}

static uint64_t checksum_of(tw_context *tw, const tw_entity *entities, size_t count)
{
    uint64_t sum = 0;

    tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = id_as_key), entities, count, &sum);
    return sum;
}

static tw_world *new_part(uint32_t part, uint32_t parts)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log = ignore_log));
    tw_context *tw = tw_world_context(world);

    tw_component(tw, tw_ghost);
    tw_component(tw, tw_stable_id);
    tw_component(tw, Body);
    tw_component_with(tw, Cargo, TW_BUFFER);
    ck_assert_int_eq(tw_share_start(tw, part, parts), TW_OK);
    for (const char *const *path = scenes; *path; path++)
        tw_add_start_scene(tw, *path);
    return world;
}

static struct part survey(tw_world *world, tw_status status)
{
    tw_context *tw = tw_world_context(world);
    const tw_entity global = tw_global(tw);
    struct part part = {.status = status};

    (void)snprintf(part.error, sizeof part.error, "%s", status ? tw_error(tw) : "");
    if (status)
        return part;

    const tw_query *own = tw_query_new(tw, "tw_stable_id");
    for (const tw_batch *batch = tw_first(tw, own); batch; batch = tw_next(batch))
        part.checksum += checksum_of(tw, batch->entities, batch->count);
    part.entities = tw_count(tw, own);
    part.ghosts = tw_find_all(tw, "tw_ghost", NULL, 0);
    part.locals = tw_find_all(tw, "tw_local", NULL, 0);
    part.global_checksum = checksum_of(tw, &global, 1);
    part.knows_rare_tag = tw_find_id(tw, "rare") != 0;
    return part;
}

static struct part load(uint32_t number, uint32_t parts)
{
    tw_world *world = new_part(number, parts);
    const struct part part = survey(world, tw_world_start(world));

    tw_world_free(world);
    return part;
}

/* Returns the whole. */
static struct part expect_parts_to_add_up(void)
{
    const struct part whole = load(0, 1);

    ck_assert_msg(whole.status == TW_OK, "%s", whole.error);
    for (uint32_t parts = 2; parts <= MOST_PARTS; parts++) {
        struct part sum = {0};

        for (uint32_t number = 0; number < parts; number++) {
            const struct part part = load(number, parts);

            ck_assert_msg(part.status == TW_OK, "%u of %u: %s", number, parts, part.error);
            ck_assert(part.global_checksum == whole.global_checksum &&
                      part.knows_rare_tag == whole.knows_rare_tag);
            sum.entities += part.entities;
            sum.locals += part.locals;
            sum.checksum += part.checksum;
        }
        ck_assert(sum.entities == whole.entities && sum.locals == whole.locals);
        ck_assert_uint_eq(sum.checksum, whole.checksum);
    }
    return whole;
}

static const char harbour[] =
    "// a comment with \"entities\": { and ,\n"
    "{\"prefabs\": {\"ship\": {\"components\": {\"Body\": {\"friend\": \"buoy\"}}, \"children\": "
    "{\n"
    "    \"mast\": {\"count\": 2, \"components\": {\"Body\": {\"friend\": \".\"}}}, \"bow\": "
    "{}}}},\n"
    " \"entit\\u0069es\": {\n"
    "  \"gull\": {\"parent\": \"roof\", \"components\": {\"Body\": {\"friend\": \"ferry/bow\"}}},\n"
    "  \"sea\": {\"components\": {\"Body\": {\"friend\": \"a/b\", \"motto\": \"}, \\\" // "
    "/*\"}}},\n"
    "  \"fleet\": {\"prefab\": \"ship\", \"count\": 1.1e1}, /* , } */\n"
    "  \"none\": {\"prefab\": \"ship\", \"count\": 0},\n"
    "  \"a/b\": {\"name\": \"odd\", \"tags\": [\"rare\"]},\n"
    "  \"k\\u00f6ln\": {\"components\": {\"Cargo\": [{\"friend\": \"gull\"}, {\"friend\": "
    "\"/quay\"}]}},\n"
    "  \"roof\": {\"parent\": \"quay/shed\"},\n"
    "  \"ferry\": {\"prefab\": \"ship\", \"components\": {\"Body\": {\"friend\": "
    "\"k\xC3\xB6ln\"}}},\n"
    "  \"lamp\": {\"tags\": [\"tw_local\"], \"children\": {\"bulb\": {}}},\n"
    "  \"crab\": {\"parent\": \"quay\", \"count\": 3},\n"
    "  \"quay\": {\"children\": {\"shed\": {}}, \"parent\": null},\n"
    "  \"buoy\": {\"components\": {\"tw_stable_id\": {\"value\": 77}}}\n"
    " },\n"
    " \"worldEntity\": \"sea\"}\n";

static const char visitors[] =
    "{\"entities\": {\"pilot\": {\"parent\": \"ferry/bow\", \"components\": {\"Cargo\": "
    "[{\"friend\": \"odd\"}]}}, \"tug\": {\"prefab\": \"ship\", "
    "\"count\": 9},"
    " \"cat\": {\"parent\": \"pilot\", \"components\": {\"Body\": {\"friend\": \"odd\"}}},"
    " \"buoy\": {\"components\": {\"Body\": {\"friend\": \"quay/shed\"}, \"Cargo\": [{\"friend\": "
    "\"ferry/mast\"}]}}}}";

START_TEST(the_parts_add_up_to_the_whole_with_the_same_ids_and_references)
{
    scenes[0] = test_write_file("harbour.json", harbour);
    scenes[1] = test_write_file("visitors.json", visitors);

    const struct part whole = expect_parts_to_add_up();
    ck_assert_uint_eq(whole.entities, 58 + 39);
    ck_assert(whole.ghosts == 0 && whole.locals == 2 && whole.knows_rare_tag);
}
END_TEST

/* With other line ends, a BOM and no-break spaces, or as UTF-16. */
static const char *write_variant(const char *text, int variant)
{
    static const char *const line_ends[] = {"\r\n", "\r", "\n\xC2\xA0", "\n"};
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);

    (void)fputs(variant == 3 ? "\xFF\xFE" : "\xEF\xBB\xBF", out);
    for (const char *at = text; *at; at++) {
        const bool is_umlaut = variant == 3 && *at == '\xC3';

        at += is_umlaut;
        if (*at == '\n')
            (void)fputs(line_ends[variant], out);
        else
            (void)fputc(is_umlaut ? 0xF6 : *at, out);
        if (variant == 3)
            (void)fputc(0, out);
    }
    (void)fclose(out);

    const char *path = test_write_bytes("variant.json", bytes, size);
    free(bytes);
    return path;
}

START_TEST(a_file_is_shared_alike_however_it_was_saved)
{
    scenes[0] = test_write_file("harbour.json", harbour);

    const uint64_t clean = load(0, 1).checksum;
    scenes[0] = write_variant(harbour, _i);
    ck_assert_uint_eq(expect_parts_to_add_up().checksum, clean);
}
END_TEST

enum { UNITS_READ_AT_ONCE = 32 * 1024 };

/* In UTF-16, with so many spaces between the two texts that the second begins at that unit. */
static const char *write_wide(const char16_t *head, size_t at, const char16_t *tail)
{
    const char *path = test_path("wide.json");
    FILE *file = fopen(path, "w");

    for (size_t i = 0; i < at || *tail; i++) {
        const char16_t unit = i >= at ? *tail++ : *head ? *head++ : u' ';

        (void)fwrite(&unit, sizeof unit, 1, file);
    }
    (void)fclose(file);
    return path;
}

START_TEST(a_part_does_not_hold_a_file_in_utf16)
{
    enum { UNITS = 1000 * 1000 };

    scenes[0] = write_wide(u"{\"entities\": {\"a\": {", UNITS, u"}, \"b\": {}}}");
    allocator_install(UNITS / 2);

    const struct part part = load(1, 2);
    ck_assert_msg(part.status == TW_OK, "%s", part.error);
    ck_assert_uint_eq(part.entities, 1);

    scenes[0] = write_wide(u"{\"entities\": {\"a\": {\n", UNITS, u"}, \"b\xD83D");
    assert_contains(load(1, 2).error, "wide.json:2: is UTF-16 that is damaged or cut short");
}
END_TEST

START_TEST(a_surrogate_pair_may_straddle_what_is_read_at_once)
{
    scenes[0] = write_wide(u"\uFEFF{\"entities\": {\"a\": {},", UNITS_READ_AT_ONCE - (size_t)_i,
                           u"\"\U0001F41F\U0001F41F\": {}}}");
    ck_assert_uint_eq(expect_parts_to_add_up().entities, 2);
}
END_TEST

/* The end of what is read at once falls on each unit of each tail in turn. */
START_TEST(damaged_utf16_gets_the_same_message_wherever_it_is)
{
    static const char16_t *const tails[] = {u"\r\n\xD83D\n}}", u"\r\n\xDC1F\n}}", u"\r\n\xD83D"};

    for (size_t back = 0; back < 6; back++) {
        scenes[0] = write_wide(u"\uFEFF{\n\"entities\": {", UNITS_READ_AT_ONCE - back, tails[_i]);

        const struct part whole = load(0, 1), part = load(1, 2);
        assert_contains(part.error, "wide.json:3: is UTF-16 that is damaged or cut short");
        ck_assert_str_eq(part.error, whole.error);
        ck_assert_int_eq(part.status, TW_BAD_INPUT);
    }
}
END_TEST

START_TEST(utf16_is_refused_if_the_scratch_folder_is_missing_or_full)
{
    const char *folder = test_path(_i ? "." : "missing");
    struct rlimit usual;

    scenes[0] = write_wide(u"{\"entities\": {", UNITS_READ_AT_ONCE, u"}}");
    ck_assert(!setenv("TMPDIR", folder, 1) && !getrlimit(RLIMIT_FSIZE, &usual));
    (void)signal(SIGXFSZ, SIG_IGN);
    ck_assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){UNITS_READ_AT_ONCE / 2, usual.rlim_max}));

    const struct part whole = load(0, 1), part = load(1, 2);
    ck_assert(!setrlimit(RLIMIT_FSIZE, &usual) && !unsetenv("TMPDIR"));
    ck_assert(whole.status == TW_OK && part.status == TW_FAILED);
    assert_contains(part.error, "wide.json: cannot convert it from UTF-16 in the folder");
    assert_contains(part.error, folder);
    assert_contains(part.error, _i ? "File too large; set TMPDIR" : "or directory; set TMPDIR");
}
END_TEST

/* Each entry refers to the next, and the file is longer than what is read at once. */
START_TEST(a_part_holds_only_its_share_and_what_that_refers_to)
{
    enum { ENTRIES = 3000, COPIES = 3000, PARTS = 6 };
    FILE *file = fopen(scenes[0] = test_path("chain.json"), "w");

    (void)fputs("{\"entities\": {", file);
    for (int i = 0; i < ENTRIES; i++)
        (void)fprintf(file, "\"e%d\": {\"components\": {\"Body\": {\"friend\": \"e%d\"}}},", i,
                      (i + 1) % ENTRIES);
    (void)fprintf(file, "\"dust\": {\"count\": %d}}}", COPIES);
    (void)fclose(file);

    uint64_t rest = load(0, 1).checksum;
    for (uint32_t number = 0; number < PARTS; number++) {
        const struct part part = load(number, PARTS);

        ck_assert_uint_eq(part.entities, (ENTRIES + COPIES) / PARTS);
        ck_assert_uint_eq(part.ghosts, number < PARTS / 2);
        rest -= part.checksum;
    }
    ck_assert_uint_eq(rest, 0);
}
END_TEST

/* The entries are alone, or in trees as a dump has them, or have children with names of their own.
 * The budget is for all that the part allocates. */
START_TEST(a_part_keeps_nothing_about_the_entries_of_others)
{
    enum { ENTRIES = 30000, PARTS = 3000, BYTES_FOR_AN_ENTRY = 12 };
    FILE *file = fopen(scenes[0] = test_path("crowd.json"), "w");

    (void)fputs("{\"entities\": {", file);
    for (int i = 0; i < ENTRIES; i++) {
        (void)fprintf(file, "%s\"e%d\": {", i ? ",\n" : "", i);
        if (_i == 1 && i % 5)
            (void)fprintf(file, "\"parent\": \"e%d\"", i - (i % 5 == 4 ? 4 : 1));
        if (_i == 2)
            (void)fprintf(file, "\"children\": {\"c%d\": {}}", i);
        (void)fputc('}', file);
    }
    (void)fputs("}}", file);
    (void)fclose(file);
    scenes[1] = test_write_file("late.json", "{\"entities\": {\"x\": {\"parent\": \"e9\"}}}");
    allocator_install((size_t)ENTRIES * BYTES_FOR_AN_ENTRY);

    const struct part part = load(7, PARTS);
    ck_assert_msg(part.status == TW_OK, "%s", part.error);
    ck_assert_uint_eq(part.entities, _i == 2 ? 20 : 10);
}
END_TEST

START_TEST(a_part_keeps_nothing_for_the_lines_of_others)
{
    enum { LINES = 1000 * 1000 };
    FILE *file = fopen(scenes[0] = test_path("tall.json"), "w");

    (void)fputs("{\"entities\": {\"a\": {", file);
    for (int i = 1; i < LINES; i++)
        (void)fputs(" \n", file);
    (void)fputs("}, \"b\": {\"cuont\": 1}}}", file);
    (void)fclose(file);
    allocator_install(LINES / 2);
    assert_contains(load(1, 2).error, "tall.json:1000000: entities.b.cuont: unknown key");
}
END_TEST

/* The parents come last, and no two neighbours have the same. */
START_TEST(a_part_keeps_nothing_about_an_entry_that_is_far_from_its_parent)
{
    enum { ENTRIES = 30000, PARENTS = 1000, BYTES_FOR_AN_ENTRY = 12 };
    FILE *file = fopen(scenes[0] = test_path("crews.json"), "w");

    (void)fputs("{\"entities\": {", file);
    for (int i = 0; i < ENTRIES; i++) {
        (void)fprintf(file, "%s\"e%d\": {", i ? ",\n" : "", i);
        if (i < ENTRIES - PARENTS)
            (void)fprintf(file, "\"parent\": \"e%d\"", ENTRIES - 1 - i % PARENTS);
        (void)fputc('}', file);
    }
    (void)fputs("}}", file);
    (void)fclose(file);
    allocator_install((size_t)ENTRIES * BYTES_FOR_AN_ENTRY);

    const struct part part = load(7, PARENTS);
    ck_assert_msg(part.status == TW_OK, "%s", part.error);
    ck_assert_uint_eq(part.entities, ENTRIES / PARENTS);
}
END_TEST

/* Parents come before and after their children, and right before them, in the same file and not. */
START_TEST(trees_stay_whole_however_their_entries_are_ordered)
{
    enum { ENTRIES = 40, SCENES = 2 };
    tw_random random = {(uint64_t)_i};

    for (int scene = 0; scene < SCENES; scene++) {
        FILE *file = fopen(scenes[scene] = test_path(scene ? "b.json" : "a.json"), "w");
        const int stride = _i % 2 ? 1 : 7;

        (void)fputs("{\"entities\": {", file);
        for (int i = 0; i < ENTRIES; i++) {
            const int number = scene * ENTRIES + i * stride % ENTRIES;
            const int back = 1 + (int)tw_random_below(&random, i % 3 ? 2 : 60);

            (void)fprintf(file, "%s\"e%d\": {", i ? ", " : "", number);
            if (back <= number && tw_random_below(&random, 4))
                (void)fprintf(file, "\"parent\": \"%se%d\"", i % 5 ? "" : "/", number - back);
            (void)fputc('}', file);
        }
        (void)fputs("}}", file);
        (void)fclose(file);
    }
    ck_assert_uint_eq(expect_parts_to_add_up().entities, (size_t)SCENES * ENTRIES);
}
END_TEST

static const char *const mistakes[] = {
    "\"x\": {\"components\": {\"Bodi\": {}}}",
    "\"x\": {\"components\": {\"Body\": {\"friend\": \"nobody-at-all\"}}}",
    "\"x\": {\"components\": {\"Body\": {\"friend\": \"many\"}}}",
    "\"x\": {\"components\": {\"Body\": {\"friend\": \"lamp\"}}}",
    "\"x\": {\"components\": {\"Body\": {\"mass\": NaN}}}",
    "\"x\": {\"components\": {\"Body\": {\"motto\": \"\xFF\"}}}",
    "\"x\": {\"parent\": \"nobody-at-all\"}",
    "\"x\": {\"parent\": \"many\"}",
    "\"x\": {\"parent\": \"y\"}, \"w\": {}, \"y\": {\"parent\": \"x\"}",
    "\"x\": {\"count\": -1}",
    "\"x\": {\"count\": 20000000}",
    "\"a\": {}",
    "\"x\": 5",
    "\"x\": {} \"y\": {}",
    "\"x\": {\"tags\": [\"t\"}",
    "\"x: {}",
    "\"x\": {} /* open",
    "\xE2\x80\x9Cx\xE2\x80\x9D: {}",
    "",
};

/* With the same line and column, wherever in the file it is. */
START_TEST(a_mistake_gets_the_same_message_from_some_part_and_no_other_message)
{
    static const char *const others[] = {
        "\"a\": {}, \"\xC3\xA4\": {},\r\n\"many\": {\"count\": 4},\n"
        "\"lamp\": {\"tags\": [\"tw_local\"]}, \"b\": {}",
        "\"c\": {}"};

    for (int is_last = 0; is_last < 2; is_last++) {
        char text[512];

        (void)snprintf(text, sizeof text, "{\"entities\": {\n%s, %s, %s}}", others[0],
                       is_last ? others[1] : mistakes[_i], is_last ? mistakes[_i] : others[1]);
        scenes[0] = test_write_file("bad.json", text);

        const struct part whole = load(0, 1);
        ck_assert_int_eq(whole.status, TW_BAD_INPUT);
        for (uint32_t parts = 2; parts <= 5; parts += 3) {
            size_t refusals = 0;

            for (uint32_t number = 0; number < parts; number++) {
                const struct part part = load(number, parts);

                refusals += part.status != TW_OK;
                ck_assert_str_eq(part.error, part.status ? whole.error : "");
            }
            ck_assert_uint_gt(refusals, 0);
        }
    }
}
END_TEST

/* The entry swallows the others, so the rest of the file is cut short for every part. */
START_TEST(a_missing_brace_is_refused_by_every_part)
{
    scenes[0] = test_write_file("bad.json",
                                "{\"entities\": {\"a\": {}, \"b\": {\"count\": 1,\n\"c\": {}}}");
    for (uint32_t number = 0; number < 3; number++)
        assert_contains(load(number, 3).error, "bad.json:2:9: ");
}
END_TEST

START_TEST(a_file_that_is_missing_or_empty_is_refused_as_ever)
{
    const char *const paths[] = {test_path("missing.json"), test_write_file("empty.json", ""),
                                 test_path(".")};

    scenes[0] = paths[_i];

    const struct part whole = load(0, 1), part = load(1, 2);
    ck_assert_int_eq(part.status, TW_BAD_INPUT);
    ck_assert_str_eq(part.error, whole.error);
}
END_TEST

/* The child of an entry, or of a prefab, hides the entry of an older scene. */
START_TEST(a_name_that_a_child_in_an_earlier_scene_has_is_refused_with_what_to_write)
{
    static const char *const hiding[] = {
        "{\"entities\": {\"quay\": {\"children\": {\"shed\": {}}}}}",
        "{\"entities\": {\"quay\": {\"prefab\": \"p\"}},"
        " \"prefabs\": {\"p\": {\"children\": {\"yard\": {\"children\": {\"shed\": {}}}}}}}"};

    scenes[0] = test_write_file("a.json", "{\"entities\": {\"shed\": {}}}");
    scenes[1] = test_write_file("b.json", hiding[_i]);
    scenes[2] = test_write_file(
        "c.json", "{\"entities\": {\"x\": {\"components\": {\"Body\": {\"friend\": \"shed\"}}}}}");
    ck_assert_int_eq(load(0, 1).status, TW_OK);

    const struct part part = load(2, 3);
    assert_contains(part.error,
                    "c.json:1: entities.x.components.Body.friend: a child in an earlier");
    assert_contains(part.error, "starts with a name that just one entry has");
}
END_TEST

START_TEST(a_later_reference_to_an_entry_with_a_count_is_always_refused)
{
    char text[64];

    (void)snprintf(text, sizeof text, "{\"entities\": {\"a\": {}, \"gull\": {\"count\": %d}}}", _i);
    scenes[0] = test_write_file("a.json", text);
    scenes[1] = test_write_file(
        "b.json", "{\"entities\": {\"x\": {\"components\": {\"Body\": {\"friend\": \"gull\"}}}}}");
    for (uint32_t parts = 1; parts <= MOST_PARTS; parts++) {
        bool is_refused = false;

        for (uint32_t number = 0; number < parts; number++)
            is_refused |= strstr(load(number, parts).error, "\"gull\" names") != NULL;
        ck_assert_msg(is_refused, "on %u parts", parts);
    }
}
END_TEST

static int by_value(const void *first, const void *second)
{
    const uint64_t *a = first, *b = second;

    return (*a > *b) - (*a < *b);
}

START_TEST(entries_with_like_names_in_several_scenes_get_ids_of_their_own)
{
    enum { SCENES = 3, COUNT = SCENES * 4 * 3 };
    uint64_t ids[COUNT] = {0};
    tw_entity entities[COUNT];

    for (size_t i = 0; i < SCENES; i++)
        scenes[i] = test_write_file(
            "like.json", "{\"entities\": {\"a10\": {\"count\": 3}, \"a11\": {\"count\": 3},"
                         " \"a12\": {\"count\": 3}, \"a13\": {\"count\": 3}}}");

    tw_world *world = new_part(0, 1);
    tw_context *tw = start(world);
    ck_assert_uint_eq(tw_find_all(tw, "tw_stable_id", entities, COUNT), COUNT);
    for (size_t i = 0; i < COUNT; i++)
        ids[i] = tw_get(tw, entities[i], tw_stable_id)->value;
    qsort(ids, COUNT, sizeof *ids, by_value);
    for (size_t i = 1; i < COUNT; i++)
        ck_assert(ids[i - 1] != ids[i]);
    tw_world_free(world);
}
END_TEST

START_TEST(a_scene_that_several_share_cannot_be_unloaded)
{
    scenes[0] = test_write_file("harbour.json", harbour);

    tw_world *world = new_part(0, (uint32_t)_i);
    tw_context *tw = start(world);
    tw_scene later = {0};
    ck_assert_int_eq(tw_load_scene_text(tw, "later", "{}", 2, &later), TW_OK);
    ck_assert_int_eq(tw_unload_scene(tw, later), TW_OK);
    ck_assert_int_eq(tw_unload_scene(tw, (tw_scene){1}), _i == 1 ? TW_OK : TW_MISUSE);
    tw_world_free(world);
}
END_TEST

START_TEST(sharing_needs_a_part_that_exists_and_the_two_types)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log = ignore_log));
    tw_context *tw = tw_world_context(world);

    tw_component(tw, tw_ghost);
    ck_assert_int_eq(tw_share_start(tw, (uint32_t)_i, 1), TW_MISUSE);
    assert_contains(tw_error(tw), _i ? "no part 1 of 1" : "register tw_stable_id");
    tw_world_free(world);
}
END_TEST

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_share)
{
    scenes[0] = test_write_file("harbour.json", harbour);
    scenes[1] = write_variant(visitors, 3);

    const struct part usual = load(1, 2);
    bool was_refused = true;
    for (size_t number = 1; was_refused; number++) {
        allocator_install(SIZE_MAX);

        tw_world *world = new_part(1, 2);
        allocator_refuse(number, false);

        const tw_status status = tw_world_start(world);
        was_refused = allocator_has_refused();
        allocator_refuse(0, false);

        const struct part part = survey(world, status);
        tw_world_free(world);
        if (status ? !strstr(part.error, "memory") : part.checksum != usual.checksum)
            ck_abort_msg("allocation %zu gave \"%s\"", number, part.error);
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}
END_TEST

static void forget_scenes(void)
{
    memset((void *)scenes, 0, sizeof scenes);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("sharing");
    TCase *tests = tcase_create("sharing");

    tcase_add_checked_fixture(tests, forget_scenes, NULL);
    tcase_add_test(tests, the_parts_add_up_to_the_whole_with_the_same_ids_and_references);
    tcase_add_loop_test(tests, a_file_is_shared_alike_however_it_was_saved, 0, 4);
    tcase_add_test(tests, a_part_does_not_hold_a_file_in_utf16);
    tcase_add_loop_test(tests, a_surrogate_pair_may_straddle_what_is_read_at_once, 1, 6);
    tcase_add_loop_test(tests, damaged_utf16_gets_the_same_message_wherever_it_is, 0, 3);
    tcase_add_loop_test(tests, utf16_is_refused_if_the_scratch_folder_is_missing_or_full, 0, 2);
    tcase_add_test(tests, a_part_holds_only_its_share_and_what_that_refers_to);
    tcase_add_loop_test(tests, a_part_keeps_nothing_about_the_entries_of_others, 0, 3);
    tcase_add_test(tests, a_part_keeps_nothing_for_the_lines_of_others);
    tcase_add_test(tests, a_part_keeps_nothing_about_an_entry_that_is_far_from_its_parent);
    tcase_add_loop_test(tests, trees_stay_whole_however_their_entries_are_ordered, 0, 6);
    tcase_add_loop_test(tests, a_mistake_gets_the_same_message_from_some_part_and_no_other_message,
                        0, sizeof mistakes / sizeof *mistakes);
    tcase_add_test(tests, a_missing_brace_is_refused_by_every_part);
    tcase_add_loop_test(tests, a_file_that_is_missing_or_empty_is_refused_as_ever, 0, 3);
    tcase_add_loop_test(tests, a_later_reference_to_an_entry_with_a_count_is_always_refused, 2, 6);
    tcase_add_test(tests, entries_with_like_names_in_several_scenes_get_ids_of_their_own);
    tcase_add_loop_test(
        tests, a_name_that_a_child_in_an_earlier_scene_has_is_refused_with_what_to_write, 0, 2);
    tcase_add_loop_test(tests, a_scene_that_several_share_cannot_be_unloaded, 1, 3);
    tcase_add_loop_test(tests, sharing_needs_a_part_that_exists_and_the_two_types, 0, 2);
    tcase_add_test(tests, each_refused_allocation_gives_an_error_or_the_usual_share);
    suite_add_tcase(suite, tests);
    return suite;
}
