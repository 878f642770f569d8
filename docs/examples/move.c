/* How do I change every entity that has some components? A system gets them in batches, with an
 * array for each component.
 *
 * Prints:
 *     at 2
 *     at 4
 *     at 6 */
#include <tickwell.h>

typedef struct {
    float metres;
} Place;
TW_TYPE(Place, metres);

typedef struct {
    float metres_a_second;
} Speed;
TW_TYPE(Speed, metres_a_second);

static void move(tw_context *tw, const tw_batch *batch)
{
    Place *place = tw_write(batch, Place);
    const Speed *speed = tw_read(batch, Speed);

    for (size_t i = 0; i < batch->count; i++) {
        place[i].metres += speed[i].metres_a_second * batch->dt;
        tw_log(tw, TW_INFO, "at %g", place[i].metres);
    }
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Place);
    tw_component(tw, Speed);
    tw_spawn_with(tw, tw_default(Place), tw_value(Speed, &(Speed){2}));
    return tw_system(tw, "move", TW_FIXED, "mut Place, Speed", move);
}

TW_STATELESS_PLUGIN("move", "1.0", init, NULL);
