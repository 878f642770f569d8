/* Where does data go that belongs to no entity? In a singleton, which is a component of the global
 * entity. Every plugin can read it, and it is saved with the world.
 *
 * Prints:
 *     day 1
 *     day 2
 *     day 3 */
#include <tickwell.h>

typedef struct {
    int day;
} Calendar;
TW_TYPE(Calendar, day);

static void dawn(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_log(tw, TW_INFO, "day %d", ++tw_edit_singleton(tw, Calendar)->day);
}

static tw_status init(tw_context *tw)
{
    tw_component_with(tw, Calendar, TW_SINGLETON);
    return tw_system(tw, "dawn", TW_FIXED, NULL, dawn);
}

TW_STATELESS_PLUGIN("singleton", "1.0", init, NULL);
