/* Packed entities. The input is laid over the workshop's own with an exclusive or, so that the
 * fuzzer starts from sound bytes. Its first two bytes say where. */
#include "fuzz/harness.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ENTITIES = 64 };

struct trial {
    tw_context *tw;
    const char *damage;
    size_t size;
};

static uint64_t key_of(tw_context *tw TW_UNUSED, tw_entity entity, void *data TW_UNUSED)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

static tw_entity entity_of(tw_context *tw TW_UNUSED, uint64_t key, void *data TW_UNUSED)
{
    return (tw_entity){(uint32_t)key, (uint32_t)(key >> 32)};
}

static bool damage_and_unpack(void *data, const char *bytes, size_t size)
{
    const struct trial *trial = data;
    const size_t start = (uint8_t)trial->damage[0] * 256U + (uint8_t)trial->damage[1];
    char *copy = malloc(size);

    if (!copy)
        return false;
    memcpy(copy, bytes, size);
    for (size_t i = 2; i < trial->size; i++)
        copy[(start + i) % size] = (char)(copy[(start + i) % size] ^ trial->damage[i]);

    const tw_status status = tw_unpack_entities(
        trial->tw, TW_DESC(tw_packer, .flags = TW_ALLOW_DROPPING, .entity_of = entity_of), copy,
        size);
    require(status == TW_OK || *tw_error(trial->tw), "a refusal has a reason", "");
    free(copy);
    return status == TW_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has the type of all targets */
void fuzz_transfer(char *bytes, size_t size)
{
    tw_world *world = new_workshop();
    struct trial trial = {tw_world_context(world), bytes, size};
    tw_entity entities[MOST_ENTITIES] = {tw_global(trial.tw)};

    tw_add_start_scene(trial.tw, "scene.json");
    if (size >= 2 && tw_world_start(world) == TW_OK && tw_world_step(world) == TW_OK) {
        const size_t count =
            1 + tw_find_all(trial.tw, "!tw_local", entities + 1, MOST_ENTITIES - 1);

        if (tw_pack_entities(
                trial.tw,
                TW_DESC(tw_packer, .key_of = key_of, .write = damage_and_unpack, .data = &trial),
                entities, count < MOST_ENTITIES ? count : MOST_ENTITIES, NULL) == TW_OK &&
            tw_submit(trial.tw) == TW_OK)
            exercise(world);
    }
    tw_world_free(world);
}
