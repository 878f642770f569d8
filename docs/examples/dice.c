/* How do I draw random numbers that repeat? Take a stream from the world. It depends only on the
 * seed, the system and the step, so every run on every machine prints this.
 *
 * Prints:
 *     a 6, and a height of 1.81
 *     a 5, and a height of 1.64
 *     a 5, and a height of 1.90 */
#include <tickwell.h>

static void roll(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_random random = tw_random_stream(tw);
    const uint32_t die = 1 + tw_random_below(&random, 6);

    tw_log(tw, TW_INFO, "a %u, and a height of %.2f", die, tw_random_normal(&random, 1.7, 0.1));
}

static tw_status init(tw_context *tw)
{
    return tw_system(tw, "roll", TW_FIXED, NULL, roll);
}

TW_STATELESS_PLUGIN("dice", "1.0", init, NULL);
