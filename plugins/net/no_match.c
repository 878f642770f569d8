/* Takes the place of the matches in a build without ENet, where the settings refuse them. */
#include "match.h"

bool transport_is_available(void)
{
    return false;
}

struct match *match_open(tw_context *tw, const struct settings *settings TW_UNUSED,
                         const struct input_type *type TW_UNUSED,
                         const struct players *players TW_UNUSED,
                         const struct record *local TW_UNUSED)
{
    tw_fail(tw, "this Tickwell was built without ENet");
    return NULL;
}

void match_close(struct match *match TW_UNUSED)
{
}

void match_begin_tick(struct match *match TW_UNUSED)
{
}

void match_begin_step(struct match *match TW_UNUSED)
{
}

void match_end_tick(struct match *match TW_UNUSED)
{
}
