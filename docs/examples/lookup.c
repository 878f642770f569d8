/* How do I find entities by a value? Index the field, and look the value up.
 *
 * Prints:
 *     2 in room 7
 *     1 in room 7
 *     0 in room 7 */
#include <tickwell.h>

typedef struct {
    int number;
} Room;
TW_TYPE(Room, number);

static void check_out(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const int key = 7;
    size_t count;
    const tw_entity *guests = tw_lookup(tw, Room, number, &key, &count);

    tw_log(tw, TW_INFO, "%zu in room %d", count, key);
    if (count > 0)
        tw_edit(tw, guests[0], Room)->number = 0;
}

static tw_status init(tw_context *tw)
{
    const Room rooms[] = {{7}, {3}, {7}};

    tw_index(tw, Room, number);
    tw_spawn_many(tw, 3, NULL, tw_value(Room, rooms));
    return tw_system(tw, "check_out", TW_FIXED, NULL, check_out);
}

TW_STATELESS_PLUGIN("lookup", "1.0", init, NULL);
