/* Destroys entities when their steps run out. */
#include <tickwell/plugins/lifetime.h>

TW_VECTORIZED static void age(tw_context *tw, const tw_batch *batch)
{
    Lifetime *lifetime = tw_write(batch, Lifetime);
    const size_t count = batch->count;
    uint32_t expired = 0;

    for (size_t i = 0; i < count; i++) {
        lifetime[i].steps = lifetime[i].steps > 1 ? lifetime[i].steps - 1 : 0;
        expired += lifetime[i].steps == 0;
    }
    for (size_t i = 0; expired > 0; i++) {
        if (lifetime[i].steps == 0) {
            tw_destroy(tw, batch->entities[i]);
            expired--;
        }
    }
}

static tw_status lifetime_init(tw_context *tw)
{
    tw_component(tw, Lifetime);
    return tw_system(tw, "age", TW_FIXED, "mut Lifetime", age);
}

TW_STATELESS_PLUGIN("lifetime", "1.0", lifetime_init, NULL);
