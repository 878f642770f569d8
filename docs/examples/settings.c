/* How do I read a setting from world.ini? Ask for it in init, with a default. A bad value or a
 * misspelt key stops the load with its line. This one is in settings.ini.
 *
 * Prints:
 *     gravity is 1.6 on the Moon */
#include <tickwell.h>

static tw_status init(tw_context *tw)
{
    const double gravity = tw_config_number_between(tw, "gravity", 9.8, 0, 300);

    tw_log(tw, TW_INFO, "gravity is %g on %s", gravity, tw_config_text(tw, "place", "Earth"));
    return TW_OK;
}

TW_STATELESS_PLUGIN("settings", "1.0", init, NULL);
