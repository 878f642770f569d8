#include "copies.h"

#include "identity.h"
#include "meeting.h"

/* A Bloom filter of ids, in which each has four bits of one word. */
struct filter {
    uint64_t *words;
    size_t count;
};

static uint64_t *word_of(const struct filter *filter, tw_stable_id id, uint64_t *bits)
{
    const uint64_t hash = tw_random_bits(&(tw_random){id.value});

    *bits = 0;
    for (int shift = 0; shift < 24; shift += 6)
        *bits |= UINT64_C(1) << (hash >> shift & 63);
    return &filter->words[(hash >> 32) * filter->count >> 32];
}

static void intersect(void *into, const void *from, void *data)
{
    const struct filter *filter = data;
    uint64_t *words = into;
    const uint64_t *others = from;

    for (size_t i = 0; i < filter->count; i++)
        words[i] &= others[i];
}

static void add_own_ids(const struct shard *shard, const struct filter *filter)
{
    for (const tw_batch *batch = tw_first(shard->run.tw, shard->identified); batch;
         batch = tw_next(batch)) {
        const tw_stable_id *ids = tw_read(batch, tw_stable_id);

        for (size_t i = 0; i < batch->count; i++) {
            uint64_t bits = 0;
            uint64_t *word = word_of(filter, ids[i], &bits);

            *word |= bits;
        }
    }
}

static void note_matches(struct shard *shard, const struct filter *filter)
{
    for (const tw_batch *batch = tw_first(shard->run.tw, shard->identified); batch;
         batch = tw_next(batch)) {
        const tw_stable_id *ids = tw_read(batch, tw_stable_id);

        for (size_t i = 0; i < batch->count; i++) {
            uint64_t bits = 0;
            const uint64_t word = *word_of(filter, ids[i], &bits);

            if ((word & bits) == bits)
                identity_note_birth(shard, batch->entities[i]);
        }
    }
}

/* At most about one in 200 of the others is noted too, which does no harm. */
bool copies_note(struct shard *shard)
{
    enum { IDS_IN_A_WORD = 4, FEWEST_WORDS = 1024 };
    const struct minutes minutes = meet(shard, AT_START, shard->is_shared_out ? IS_UNSETTLED : 0);
    struct filter filter = {.count = FEWEST_WORDS + minutes.most_load / IDS_IN_A_WORD};

    if (shard->ranks.count == 1 || !minutes.concerns)
        return !shard->run.failed;
    filter.words = calloc(filter.count, sizeof *filter.words);
    if (!filter.words)
        return run_no_memory(&shard->run);
    add_own_ids(shard, &filter);
    if (ranks_combine(&shard->ranks, filter.words, filter.count * sizeof *filter.words, intersect,
                      &filter))
        note_matches(shard, &filter);
    free(filter.words);
    return !shard->run.failed;
}
