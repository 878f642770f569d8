#include "halo.h"

#include <math.h>

/* How far a search goes beyond the region, along one axis. */
static double excess(double centre, double half, double least, double most, double period)
{
    if (period > 0 && isfinite(least))
        centre = (least + most) / 2 + remainder(centre - (least + most) / 2, period);
    return fmax(half, fmax(least - (centre - half), centre + half - most));
}

bool halo_covers(tw_context *tw, const tw_shard_region *region, Position centre, Position half)
{
    /* Less than the mirrors allow for, but enough for the rounding of a box's corners. */
    const double slack = region->halo * 1e-4 + (fabsf(centre.x) + fabsf(centre.y)) * 1e-7;
    const double needed =
        fmax(excess(centre.x, half.x, region->least.x, region->most.x, region->period.x),
             excess(centre.y, half.y, region->least.y, region->most.y, region->period.y));

    /* An endless area is too large, but a finite one around no place is just empty. */
    if (half.x < INFINITY && half.y < INFINITY ? !(needed > region->halo + slack)
                                               : isnan(half.x + half.y))
        return true;
    tw_fail(tw,
            "a search around (%g, %g) reaches past the halo: it needs %g, and plugin.shard.halo is "
            "%g%s",
            (double)centre.x, (double)centre.y, needed, (double)region->halo,
            needed > fmaxf(half.x, half.y)
                ? "; its centre has left this rank's region, so search before the systems that "
                  "move it, or widen the halo by the longest move, or by a child's distance from "
                  "its root"
                : "");
    return false;
}
