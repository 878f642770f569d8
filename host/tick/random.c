/* The keys of random streams. Recordings rest on every constant here and on the order of mixing. */
#include "base/namesakes.h"
#include "tick/state.h"

enum stream_kind { STREAM_COUNTED = 1, STREAM_OF_JOB, STREAM_OF_ENTITY, STREAM_KEYED };

static uint64_t mix(uint64_t key, uint64_t part)
{
    tw_random random = {key};

    random.state = tw_random_bits(&random) ^ part;
    return tw_random_bits(&random);
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    do
        key = mix(key, (unsigned char)*text);
    while (*text++);
    return key;
}

/* By name, so that it depends on no other plugin and on no order of loading. Never zero. */
static uint64_t stream_key(tw_context *tw)
{
    struct outbox *outbox = context_outbox(tw);
    const struct author *author = context_calls(tw)->frame->author;

    if (outbox->stream_author != author) {
        outbox->stream_author = author;
        outbox->stream_key = mix_text(mix_text(0, author->kind), author->name) | 1;
    }
    return outbox->stream_key;
}

/* The tick counts only between steps, so that no step depends on how steps fall into ticks. */
static tw_random stream(tw_context *tw, enum stream_kind kind, uint64_t key)
{
    const struct ticking *ticking = tw->world->ticking;
    const uint64_t tick = ticking->tick.in_step ? 0 : ticking->clock.ticks + 1;
    const uint64_t moment = mix(mix(tw->world->options.seed, ticking->clock.steps), tick);

    return (tw_random){mix(mix(moment, stream_key(tw) + kind), key)};
}

tw_random tw_random_stream(tw_context *tw)
{
    struct job *job = tw->thread->job;

    if (job)
        return stream(tw, STREAM_OF_JOB, mix(job->number, job->streams++));

    struct map_entry *drawn = map_insert(&tw->world->ticking->streams, stream_key(tw));
    if (!drawn)
        calls_no_memory(context_calls(tw), __func__);
    return stream(tw, STREAM_COUNTED, drawn ? drawn->number++ : 0);
}

/* Sets apart callbacks that share a name. Counted streams need none of it: they share the count. */
static uint64_t own_key(tw_context *tw, uint64_t key)
{
    const struct subscription *subscription = context_calls(tw)->frame->subscription;
    const uint64_t rank = subscription ? namesakes_rank(subscription) : 0;

    return rank ? mix(key, rank) : key;
}

tw_random tw_random_for(tw_context *tw, tw_entity entity)
{
    const struct store *store = &tw->world->store;
    uint64_t id = store_stable_id(store, entity);

    if (UNLIKELY(!id && store->types.stable_id))
        id = departed_find(&tw->world->changes.departed, entity).id;
    return stream(tw, STREAM_OF_ENTITY, own_key(tw, id ? id : entity_key(entity)));
}

tw_random tw_random_keyed(tw_context *tw, uint64_t key)
{
    return stream(tw, STREAM_KEYED, own_key(tw, key));
}
