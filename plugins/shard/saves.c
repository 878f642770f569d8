/* A save is a snapshot without entities, and a folder with a part from each rank and one more for
 * what is on all. The names of the parts have a token that only their snapshot knows, so putting
 * that in place replaces the old save at one stroke. */
#include "saves.h"

#include "bundle.h"
#include "ghosts.h"
#include "meeting.h"
#include "parts.h"
#include "settle.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <tickwell/run.h>

enum { ENTITIES_IN_A_CHUNK = 1 << 14 };

typedef void chunk_fn(struct shard *shard, const entity_list *chunk, void *data);

/* Shows whole trees, a few thousand entities at a time: those that are everywhere, with the global
 * entity, or else the others. */
static void each_chunk(struct shard *shard, bool everywhere, chunk_fn *visit, void *data)
{
    tw_context *tw = shard->run.tw;
    entity_list chunk = {0};

    for (const tw_batch *batch = tw_first(tw, shard->identified); batch; batch = tw_next(batch)) {
        for (size_t i = 0; tw_batch_has(batch, tw_everywhere) == everywhere && i < batch->count;
             i++) {
            if (tw_is_null(tw_parent(tw, batch->entities[i])))
                append_tree(&shard->run, &chunk, batch->entities[i]);
            if (chunk.count < ENTITIES_IN_A_CHUNK)
                continue;
            visit(shard, &chunk, data);
            chunk.count = 0;
        }
    }
    if (everywhere)
        (void)list_push(&shard->run, &chunk, tw_global(tw));
    visit(shard, &chunk, data);
    list_free(&chunk);
}

static void sum_chunk(struct shard *shard, const entity_list *chunk, void *data)
{
    tw_shard_summary *summary = data;

    summary->entities += chunk->count;
    if (!shard->run.failed)
        run_check(&shard->run,
                  tw_pack_entities(shard->run.tw, TW_DESC(tw_packer, .key_of = id_for_packer),
                                   chunk->items, chunk->count, &summary->checksum));
}

static void merge_summaries(void *into, const void *from, void *data TW_UNUSED)
{
    tw_shard_summary *summary = into;
    const tw_shard_summary *other = from;

    summary->entities += other->entities;
    summary->checksum += other->checksum;
}

bool world_summarize(struct shard *shard, tw_shard_summary *summary)
{
    *summary = (tw_shard_summary){0};
    meet(shard, AT_SUMMARY, 0);
    if (!settle_without_policies(shard))
        return false;

    letter_list letters = mail_take(shard);
    each_chunk(shard, false, sum_chunk, summary);
    if (!shard->ranks.own) {
        each_chunk(shard, true, sum_chunk, summary);
        summary->entities--; /* the global one */
    }
    mail_put(shard, letters.items, letters.count);
    summary->checksum += mail_checksum(shard, &letters);
    list_free(&letters);
    return ranks_combine(&shard->ranks, summary, sizeof *summary, merge_summaries, NULL);
}

static void write_cargo(struct shard *shard, struct cargo cargo, struct part *part)
{
    byte_list bundle = {0};

    cargo.is_for_file = true;
    if (bundle_write(shard, &cargo, &bundle))
        part_write(part, &bundle);
    list_free(&bundle);
}

static void write_chunk(struct shard *shard, const entity_list *chunk, void *data)
{
    write_cargo(shard, (struct cargo){.entities = chunk->items, .entity_count = chunk->count},
                data);
}

static void write_part(struct shard *shard, struct part_name name, const letter_list *letters)
{
    const bool is_common = name.number == shard->ranks.count;
    letter_list own = {0};
    struct part part;

    if (!part_create(&part, &shard->run, name))
        return;
    each_chunk(shard, is_common, write_chunk, &part);
    for (size_t at = 0; at < letters->count; at += letter_length(&letters->items[at])) {
        if (is_everywhere(shard->run.tw, letters->items[at].target) == is_common)
            list_append(&shard->run, &own, &letters->items[at], letter_length(&letters->items[at]));
    }
    write_cargo(shard, (struct cargo){.letters = own.items, .letter_count = own.count}, &part);
    list_free(&own);
    part_finish(&part);
}

static void commit(struct shard *shard, struct part_name name)
{
    tw_context *tw = shard->run.tw;
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    size_t size = 0;

    shard->save_token = name.token;
    shard->save_parts = shard->ranks.count;

    const bool is_taken =
        snapshot && tw_take_snapshot(tw, snapshot, TW_PORTABLE | TW_WITHOUT_ENTITIES) == TW_OK;
    const void *bytes = is_taken ? tw_snapshot_bytes(snapshot, &size) : NULL;
    shard->save_token = shard->save_parts = 0;
    if (is_taken && !bytes)
        run_fail(&shard->run, "cannot save in the middle of a step");
    else if (!is_taken || tw_write_file(tw, name.save, bytes, size) != TW_OK)
        run_fail(&shard->run, "%s", tw_error(tw));
    else
        parts_remove_others(name);
    tw_snapshot_free(tw, snapshot);
}

bool world_check_save(struct shard *shard, const char *path)
{
    struct stat file;

    if (!strcmp(path, "-") || (!stat(path, &file) && !S_ISREG(file.st_mode)))
        return run_fail(&shard->run,
                        "cannot save to %s: a world with the plugin shard is saved as a file and a "
                        "folder beside it",
                        path);
    return tw_check_output(shard->run.tw, path) == TW_OK ||
           run_fail(&shard->run, "%s", tw_error(shard->run.tw));
}

static bool agree_on_token(struct shard *shard, uint64_t *token)
{
    byte_list bytes = {0};

    if (getrandom(token, sizeof *token, 0) != sizeof *token)
        run_fail(&shard->run, "cannot name the parts of a save: %s", strerror(errno));
    list_append(&shard->run, &bytes, token, sizeof *token);
    if (ranks_broadcast(&shard->ranks, &bytes) && bytes.items)
        memcpy(token, bytes.items, sizeof *token);
    list_free(&bytes);
    return !shard->run.failed;
}

bool world_save(struct shard *shard, const char *path)
{
    struct part_name name = {path, 0, shard->ranks.own};

    meet(shard, AT_SAVE, 0);
    if (!world_check_save(shard, path) || !settle_without_policies(shard) ||
        !agree_on_token(shard, &name.token))
        return false;

    letter_list letters = mail_take(shard);
    write_part(shard, name, &letters);
    name.number = shard->ranks.count;
    if (!shard->ranks.own)
        write_part(shard, name, &letters);
    mail_put(shard, letters.items, letters.count);
    list_free(&letters);
    meet(shard, AT_SAVE, 0);
    if (!shard->ranks.own && !shard->run.failed && parts_are_visible(&shard->run, name))
        commit(shard, name);
    meet(shard, AT_SAVE, 0);
    return !shard->run.failed;
}

/* Reads every chunk whose number leaves `turn` when it is divided by `readers`. */
static void read_part(struct shard *shard, struct part_name name, uint64_t turn, uint64_t readers,
                      uint32_t flags)
{
    byte_list bundle = {0};
    struct part part;

    if (shard->run.failed || !part_open(&part, &shard->run, name))
        return;
    for (uint64_t chunk = 0; part_read(&part, chunk % readers == turn ? &bundle : NULL); chunk++) {
        if (chunk % readers == turn)
            bundle_read(shard, &bundle, AS_OWN, flags);
    }
    part_close(&part);
    list_free(&bundle);
}

static bool has_strangers(const struct shard *shard)
{
    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->rank == UNKNOWN_RANK)
            return true;
    }
    return false;
}

bool world_load(struct shard *shard, const char *path, uint32_t flags)
{
    const uint64_t parts = shard->save_parts, ranks = shard->ranks.count, own = shard->ranks.own;
    struct part_name name = {path, shard->save_token, shard->save_parts};

    meet(shard, AT_LOAD, 0);
    if (!parts)
        return !shard->run.failed;
    shard->keeps_all_mail = !(flags & TW_ALLOW_DROPPING);
    read_part(shard, name, 0, 1, flags);

    /* Parts and ranks are both in the order of the cuts, so most entities land near their place. */
    for (name.number = 0; name.number < parts && !shard->run.failed; name.number++) {
        const uint64_t first = name.number * ranks / parts,
                       next = (name.number + 1) * ranks / parts;
        const uint64_t readers = next > first ? next - first : 1;

        if (own >= first && own < first + readers)
            read_part(shard, name, own - first, readers, flags);
    }
    shard->save_token = shard->save_parts = 0;
    shard->keeps_all_mail = false;
    shard->is_shared_out = true;
    if (meet(shard, AT_LOAD, has_strangers(shard) ? HAS_STRANGERS : 0).concerns)
        ghosts_find_owners(shard);
    return !shard->run.failed;
}
