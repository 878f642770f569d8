/* A pass of one command takes a shorter way, which must give what the plain pass gives. */
#include "support/support.h"

#include <tickwell/embed.h>

typedef struct {
    int32_t n;
} Small;
typedef struct {
    int32_t n[7];
} Wide;
typedef struct {
    int32_t n;
} Seen;
typedef struct {
    int32_t n;
} Apart;

static const Wide wide_defaults = {{1, 2, 3, 4, 5, 6, 7}};

TW_TYPE(Small, n);
TW_TYPE_DEFAULTS(Wide, wide_defaults, n);
TW_TYPE(Seen, n);
TW_TYPE(Apart, n);
TW_TAG(Fed);
TW_TAG(Hungry);
TW_TAG(Never);

enum { ENTITIES = 12, STEPS = 4000 };

struct subject {
    tw_world *world;
    tw_context *tw;
    tw_entity entities[ENTITIES];
    uint64_t shown; /* a digest of all that its callbacks were shown, in order */
};

static void digest(uint64_t *shown, uint64_t number)
{
    *shown = (*shown ^ number) * 0x100000001B3U + 1;
}

static void note(tw_context *tw, const tw_batch *batch)
{
    const Small *small = tw_read(batch, Small);
    const Wide *wide = tw_read(batch, Wide);
    uint64_t *shown = batch->data;

    (void)tw;
    digest(shown, batch->cause);
    digest(shown, batch->arrived << 32 | batch->left);
    digest(shown,
           tw_archetype_ids(batch->before, NULL, 0) << 8 | tw_archetype_ids(batch->after, NULL, 0));
    for (size_t i = 0; i < batch->count; i++) {
        digest(shown, (uint64_t)batch->entities[i].index << 32 | batch->entities[i].generation);
        digest(shown, small ? (uint64_t)small[i].n : UINT64_MAX);
        digest(shown, wide ? (uint64_t)wide[i].n[6] : UINT64_MAX);
    }
}

static void open_subject(struct subject *it, bool with_extras)
{
    static const tw_lifecycle events[] = {TW_ADDED, TW_MOVED, TW_REMOVED};
    static const char *const scopes[] = {"Small, ?Wide", "?Small, Wide, !Fed"};
    static const char *const queries[] = {"?Small, ?Wide", "changed Small, ?Wide",
                                          "?Small, changed Wide"};

    *it = (struct subject){.world = tw_world_new(NULL)};
    it->tw = tw_world_context(it->world);
    tw_component(it->tw, Small);
    tw_component_with(it->tw, Wide, TW_ENABLEABLE);
    tw_component_with(it->tw, Seen, with_extras ? TW_WATCHED : 0);
    tw_component_with(it->tw, Apart, with_extras ? TW_SPARSE : 0);
    tw_component(it->tw, Never);
    tw_partition(it->tw, "Fed, Hungry");
    for (size_t i = 0; i < 3; i++) {
        tw_register_system(it->tw,
                           TW_DESC(tw_system_desc, .name = (const char[]){(char)('a' + i), 0},
                                   .query = queries[i], .run = note, .data = &it->shown));
        for (size_t s = 0; s < 2; s++)
            tw_register_observer(it->tw,
                                 TW_DESC(tw_observer_desc, .event = events[i], .scope = scopes[s],
                                         .handler = note, .data = &it->shown));
    }
    if (with_extras)
        tw_register_observer(it->tw, TW_DESC(tw_observer_desc, .event = TW_MODIFIED,
                                             .scope = "Seen, ?Small, ?Wide", .handler = note,
                                             .data = &it->shown));
    ck_assert_int_eq(tw_world_start(it->world), TW_OK);
}

static void queue_one(struct subject *it, uint32_t choice)
{
    const tw_type *const types[] = {TW_TYPE_OF(Small), TW_TYPE_OF(Wide), TW_TYPE_OF(Seen),
                                    TW_TYPE_OF(Apart), TW_TYPE_OF(Fed),  TW_TYPE_OF(Hungry)};
    const int32_t n = (int32_t)(choice >> 16);
    const Wide value = {{n, 0, 0, 0, 0, 0, n + 1}};
    const tw_type *type = types[choice / ENTITIES % 6];
    const uint32_t action = choice / ENTITIES / 6 % 8;
    tw_entity *entity = &it->entities[choice % ENTITIES];

    if (!tw_exists(it->tw, *entity))
        *entity = tw_spawn_parts(
            it->tw, &(tw_part){type, action % 2 && type->bytes ? &value : NULL}, 1, NULL);
    else if (action == 0)
        tw_destroy(it->tw, *entity);
    else if (action < 4)
        tw_remove_type(it->tw, *entity, type, NULL);
    else
        tw_add_type(it->tw, *entity, type, action % 2 ? &value : NULL, NULL);
    tw_enable(it->tw, it->entities[(choice >> 20) % ENTITIES], Wide, choice >> 30);
}

START_TEST(one_command_alone_does_what_it_does_beside_one_without_effect)
{
    struct subject alone;
    struct subject plain;
    uint64_t state = 1;

    open_subject(&alone, _i);
    open_subject(&plain, _i);
    for (int step = 0; step < STEPS; step++) {
        state = state * 6364136223846793005U + 1;
        queue_one(&alone, (uint32_t)(state >> 32));
        queue_one(&plain, (uint32_t)(state >> 32));
        tw_remove(plain.tw, tw_global(plain.tw), Never);
        if (tw_world_step(alone.world) || tw_world_step(plain.world) ||
            alone.shown != plain.shown || tw_checksum(alone.tw) != tw_checksum(plain.tw))
            ck_abort_msg("the two differ after step %d", step);
    }
    ck_assert_uint_ne(alone.shown, 0);
    ck_assert_mem_eq(alone.entities, plain.entities, sizeof alone.entities);
    tw_world_free(alone.world);
    tw_world_free(plain.world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("single");
    TCase *cases = tcase_create("single");

    tcase_set_timeout(cases, 120);
    tcase_add_loop_test(cases, one_command_alone_does_what_it_does_beside_one_without_effect, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
