/* The input is a scene, which is loaded whole and in shares. The shares must add up to the whole.
 */
#include "fuzz/harness.h"

typedef struct {
    tw_entity at;
} Stop;
TW_TYPE(Stop, at);

struct outcome {
    bool is_loaded;
    uint64_t checksum;
    size_t count;
};

static uint64_t id_as_key(tw_context *tw, tw_entity entity, void *data TW_UNUSED)
{
    const tw_stable_id *id = tw_get(tw, entity, tw_stable_id);

    return id ? id->value : TW_KEY_DEAD;
}

static void add_part(struct outcome *outcome, uint32_t part, uint32_t parts)
{
    tw_world *world = tw_world_new(&checked_options);
    tw_context *tw = world ? tw_world_context(world) : NULL;

    if (world) {
        tw_component(tw, tw_ghost);
        tw_component(tw, tw_stable_id);
        tw_component_with(tw, Stop, TW_BUFFER);
        tw_set_scene_options(tw, TW_DESC(tw_scene_options, .flags = TW_SKIP_UNKNOWN));
        tw_share_start(tw, part, parts);
        tw_add_start_scene(tw, "shared.json");
    }

    const tw_query *own =
        world && tw_world_start(world) == TW_OK ? tw_query_new(tw, "tw_stable_id") : NULL;
    outcome->is_loaded &= own != NULL;
    for (const tw_batch *batch = own ? tw_first(tw, own) : NULL; batch; batch = tw_next(batch)) {
        outcome->count += batch->count;
        tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = id_as_key), batch->entities, batch->count,
                         &outcome->checksum);
    }
    tw_world_free(world);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has the type of all targets */
void fuzz_shares(char *bytes, size_t size)
{
    const uint32_t parts = 2 + size % 3;
    struct outcome whole = {.is_loaded = true}, shared = whole;

    write_file("shared.json", bytes, size);
    add_part(&whole, 0, 1);
    for (uint32_t part = 0; part < parts; part++)
        add_part(&shared, part, parts);
    require(whole.is_loaded == shared.is_loaded, "some share is refused if the whole is", bytes);
    require(!whole.is_loaded || (whole.count == shared.count && whole.checksum == shared.checksum),
            "the shares add up", bytes);
}
