/* How do I read a component of each entity's parent? Put `via parent` in the query. The same works
 * through a link, as in `Team via Target.who`.
 *
 * Prints:
 *     a turret of team 4
 *     a turret of team 4
 *     a turret of team 4 */
#include <tickwell.h>

typedef struct {
    int number;
} Team;
TW_TYPE(Team, number);
TW_TAG(Turret);

static void report(tw_context *tw, const tw_batch *batch)
{
    const Team *team = tw_read_via(batch, Team);

    for (size_t i = 0; i < batch->count; i++)
        tw_log(tw, TW_INFO, "a turret of team %d", team[i].number);
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Team);
    tw_component(tw, Turret);

    const tw_entity ship = tw_spawn_with(tw, tw_value(Team, &(Team){4}));
    tw_set_parent(tw, tw_spawn_with(tw, tw_default(Turret)), ship);
    return tw_system(tw, "report", TW_FIXED, "Turret, Team via parent", report);
}

TW_STATELESS_PLUGIN("via", "1.0", init, NULL);
