#include "bundle.h"

#include "identity.h"
#include "naming.h"

enum { FETCH_AHEAD = 8 };

/* Followed by the addresses, of which the first are those of the entities that it carries; by what
 * tw_pack_entities made of those; and by the letters. Nothing is aligned. */
struct header {
    uint64_t carried, addresses, packed_bytes, letters;
};

struct writing {
    struct shard *shard;
    const struct cargo *cargo;
    size_t next_carried; /* the one whose own key will be asked for next */
    LIST(struct address) addresses;
    byte_list packed;
};

struct address address_of(struct shard *shard, tw_entity entity)
{
    struct contact *contact = identity_contact(shard, entity);

    if (!contact)
        return (struct address){TW_KEY_DEAD, UNKNOWN_RANK};
    contact->is_known = true;
    return (struct address){contact->id, contact->rank};
}

static uint64_t add_address(struct writing *writing, tw_entity entity)
{
    struct shard *shard = writing->shard;
    const struct address address =
        writing->cargo->is_for_file ? (struct address){id_of(shard->run.tw, entity), UNKNOWN_RANK}
                                    : address_of(shard, entity);

    (void)list_push(&shard->run, &writing->addresses, address);
    return address.id;
}

static uint64_t key_for_packer(tw_context *tw, tw_entity entity, void *data)
{
    struct writing *writing = data;
    const struct cargo *cargo = writing->cargo;

    if (writing->next_carried == cargo->entity_count ||
        !tw_same(entity, cargo->entities[writing->next_carried]))
        return add_address(writing, entity);
    writing->next_carried++;
    return id_of(tw, entity);
}

static bool keep_packed(void *data, const char *bytes, size_t size)
{
    struct writing *writing = data;

    return list_append(&writing->shard->run, &writing->packed, bytes, size);
}

static void handle_to_key(struct shard *shard, void *handle, void *data)
{
    tw_entity entity;

    memcpy(&entity, handle, sizeof entity);

    const uint64_t key = key_of(shard->run.tw, entity);
    if (key > TW_KEY_DEAD)
        add_address(data, entity);
    memcpy(handle, &key, sizeof key);
}

bool bundle_write(struct shard *shard, const struct cargo *cargo, byte_list *bytes)
{
    struct run *run = &shard->run;
    struct writing writing = {shard, cargo, .next_carried = 0};
    letter_list letters = {0};

    for (size_t i = 0; i < cargo->entity_count && !run->failed; i++) {
        if (i + FETCH_AHEAD < cargo->entity_count)
            __builtin_prefetch(tw_get(run->tw, cargo->entities[i + FETCH_AHEAD], tw_stable_id));
        if (!tw_same(cargo->entities[i], tw_global(run->tw)))
            add_address(&writing, cargo->entities[i]);
    }

    struct header header = {.carried = writing.addresses.count, .letters = cargo->letter_count};
    if (cargo->entity_count && !run->failed)
        run_check(run, tw_pack_entities(run->tw,
                                        TW_DESC(tw_packer, .key_of = key_for_packer,
                                                .write = keep_packed, .data = &writing),
                                        cargo->entities, cargo->entity_count, NULL));
    list_append(run, &letters, cargo->letters, cargo->letter_count);
    for (size_t at = 0; at < letters.count; at += letter_length(&letters.items[at]))
        mail_each_handle(shard, &letters.items[at], handle_to_key, &writing);
    header.addresses = writing.addresses.count;
    header.packed_bytes = writing.packed.count;
    if (!run->failed) {
        list_append(run, bytes, &header, sizeof header);
        list_append(run, bytes, writing.addresses.items,
                    writing.addresses.count * sizeof(struct address));
        list_append(run, bytes, writing.packed.items, writing.packed.count);
        list_append(run, bytes, letters.items, letters.count * sizeof *letters.items);
    }
    list_free(&writing.addresses);
    list_free(&writing.packed);
    list_free(&letters);
    return !run->failed;
}

/* A bundle whose parts are known to lie within its bytes. */
struct bundle {
    struct header header;
    const struct address *addresses;
    const char *packed, *letters;
};

static bool take(const char **at, const char *end, uint64_t count, size_t size)
{
    if (count > (size_t)(end - *at) / size)
        return false;
    *at += count * size;
    return true;
}

static bool find_parts(struct bundle *bundle, const char **at, const char *end)
{
    struct header *header = &bundle->header;

    if (!take(at, end, 1, sizeof *header))
        return false;
    memcpy(header, *at - sizeof *header, sizeof *header);
    bundle->addresses = (const void *)*at;
    if (header->carried > header->addresses ||
        !take(at, end, header->addresses, sizeof(struct address)))
        return false;
    bundle->packed = *at;
    if (!take(at, end, header->packed_bytes, 1))
        return false;
    bundle->letters = *at;
    return take(at, end, header->letters, sizeof(tw_letter));
}

static bool refuse_damage(struct shard *shard)
{
    return run_fail(&shard->run, "a bundle of entities is damaged");
}

tw_entity entity_at_address(struct shard *shard, struct address address)
{
    tw_context *tw = shard->run.tw;

    if (address.id <= TW_KEY_DEAD ||
        (address.rank >= shard->ranks.count && address.rank < UNKNOWN_RANK)) {
        refuse_damage(shard);
        return tw_null();
    }

    struct contact *contact = roster_add(&shard->roster, &shard->run, address.id);
    if (!contact || tw_alive(tw, contact->entity))
        return contact ? contact->entity : tw_null();
    *contact = (struct contact){.id = address.id, .rank = address.rank, .is_ghost = true};
    contact->entity = tw_spawn_with(tw, tw_value(tw_stable_id, &(tw_stable_id){address.id}),
                                    tw_default(tw_ghost));
    return contact->entity;
}

static tw_entity entity_for_packer(tw_context *tw TW_UNUSED, uint64_t key, void *data)
{
    const struct shard *shard = data;
    const struct contact *contact = roster_find(&shard->roster, key);

    return contact ? contact->entity : tw_null();
}

static void key_to_handle(struct shard *shard, void *handle, void *data TW_UNUSED)
{
    uint64_t key = 0;

    memcpy(&key, handle, sizeof key);

    const tw_entity entity =
        key > TW_KEY_DEAD ? entity_for_packer(NULL, key, shard) : tw_reserved_entity(key);
    memcpy(handle, &entity, sizeof entity);
}

static void read_letters(struct shard *shard, const struct bundle *bundle)
{
    letter_list letters = {0};

    list_append(&shard->run, &letters, bundle->letters, bundle->header.letters);
    for (size_t at = 0; at < letters.count && !shard->run.failed;
         at += letter_length(&letters.items[at])) {
        if (letter_length(&letters.items[at]) > letters.count - at)
            refuse_damage(shard);
        else
            mail_each_handle(shard, &letters.items[at], key_to_handle, NULL);
    }
    if (!shard->run.failed)
        mail_put(shard, letters.items, letters.count);
    for (size_t i = 0; i < letters.count; i++)
        shard->may_have_copies |= (letters.items[i].flags & MAY_BE_COPY) != 0;
    list_free(&letters);
}

void release_children(tw_context *tw, tw_entity parent)
{
    for (tw_entity child = tw_first_child(tw, parent); !tw_is_null(child);
         child = tw_next_sibling(tw, child))
        tw_set_parent(tw, child, tw_null());
}

static void take_in(struct shard *shard, struct contact *contact, enum arrival arrival)
{
    tw_context *tw = shard->run.tw;

    if (arrival == AS_GHOSTS) {
        contact->has_values = contact->is_mirrored = true;
        return;
    }
    contact->rank = tw_has(tw, contact->entity, tw_everywhere) ? EVERYWHERE : shard->ranks.own;
    contact->is_ghost = contact->has_values = false;
    contact->is_known = true;
    tw_remove(tw, contact->entity, tw_ghost);
    if (shard->is_settling)
        (void)list_push(&shard->run, &shard->outskirts, contact->entity);
}

/* Of the arrivals that this rank has already, since it spawned some with the same ids. */
static uint64_t hash_doubles(struct shard *shard, const struct bundle *bundle, tw_entity *last)
{
    const tw_packer *packer = TW_DESC(tw_packer, .key_of = id_for_packer);
    uint64_t hash = 0;

    for (size_t i = 0; i < bundle->header.carried && !shard->run.failed; i++) {
        const struct contact *contact = roster_find(&shard->roster, bundle->addresses[i].id);

        if (contact->is_ghost)
            continue;
        *last = contact->entity;
        run_check(&shard->run, tw_pack_entities(shard->run.tw, packer, last, 1, &hash));
    }
    return hash;
}

/* An arrival is filled in while it is a ghost, so that observers see it only once, and whole. */
static bool read_bundle(struct shard *shard, const struct bundle *bundle, enum arrival arrival,
                        uint32_t flags)
{
    struct run *run = &shard->run;
    const tw_packer *packer =
        TW_DESC(tw_packer, .flags = flags, .entity_of = entity_for_packer, .data = shard);

    for (size_t i = 0; i < bundle->header.addresses && !run->failed; i++)
        entity_at_address(shard, bundle->addresses[i]);
    if (!run_submit(run))
        return false;

    tw_entity doubled = tw_null();
    const uint64_t before = hash_doubles(shard, bundle, &doubled);
    for (size_t i = 0; i < bundle->header.carried; i++) {
        const struct contact *contact = roster_find(&shard->roster, bundle->addresses[i].id);

        if (contact->is_ghost)
            release_children(run->tw, contact->entity);
    }
    if (bundle->header.packed_bytes)
        run_check(run,
                  tw_unpack_entities(run->tw, packer, bundle->packed, bundle->header.packed_bytes));
    if (!run_submit(run))
        return false;
    if (!tw_is_null(doubled) && hash_doubles(shard, bundle, &doubled) != before)
        naming_warn_of_merging(shard, doubled,
                               "they differ, but have the same tw_stable_id. Give tw_child_id "
                               "another parent or place for each");
    for (size_t i = 0; i < bundle->header.carried; i++)
        take_in(shard, roster_find(&shard->roster, bundle->addresses[i].id), arrival);
    read_letters(shard, bundle);
    return run_submit(run);
}

bool bundle_read(struct shard *shard, const byte_list *bytes, enum arrival arrival, uint32_t flags)
{
    struct bundle bundle;

    for (const char *at = bytes->items; bytes->count && at < bytes->items + bytes->count;) {
        if (!find_parts(&bundle, &at, bytes->items + bytes->count))
            return refuse_damage(shard);
        if (!read_bundle(shard, &bundle, arrival, flags))
            return false;
    }
    return true;
}
