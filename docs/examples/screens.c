/* How do I switch between a menu and the game? Put the systems of each in a group that requires a
 * tag, as screens.ini does, and change the tag.
 *
 * Prints:
 *     in the menu
 *     playing
 *     playing */
#include <tickwell.h>

TW_TAG(Menu);
TW_TAG(Playing);

static void choose(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_log(tw, TW_INFO, "in the menu");
    tw_add_tag(tw, tw_global(tw), Playing);
}

static void play(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_log(tw, TW_INFO, "playing");
}

static tw_status init(tw_context *tw)
{
    tw_partition(tw, "Menu, Playing"); /* adding one of these removes the other */
    tw_add_tag(tw, tw_global(tw), Menu);
    tw_system(tw, "choose", TW_FIXED, NULL, choose);
    return tw_system(tw, "play", TW_FIXED, NULL, play);
}

TW_STATELESS_PLUGIN("screens", "1.0", init, NULL);
