/* In a world that is spread over ranks, a search must stay within what this rank can see. */
#pragma once
#include <tickwell/plugins/shard.h>

/* The area from a centre to `half` on either side. If it reaches too far, fails the run. */
bool halo_covers(tw_context *tw, const tw_shard_region *region, Position centre, Position half);

/* The same, with a quick way for the usual search. A null region covers all. */
static inline bool halo_allows(tw_context *tw, const tw_shard_region *region, Position centre,
                               Position half)
{
    return !region ||
           (half.x <= region->halo && half.y <= region->halo && centre.x >= region->least.x &&
            centre.x <= region->most.x && centre.y >= region->least.y &&
            centre.y <= region->most.y) ||
           halo_covers(tw, region, centre, half);
}
