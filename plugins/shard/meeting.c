#include "meeting.h"

#include <inttypes.h>

struct attendant {
    uint64_t step;
    uint32_t occasion;
    uint32_t rank;
};

struct meeting {
    struct minutes minutes;
    struct attendant first, last;
};

static bool precedes(struct attendant a, struct attendant b)
{
    if (a.step != b.step)
        return a.step < b.step;
    return a.occasion != b.occasion ? a.occasion < b.occasion : a.rank < b.rank;
}

static void merge_meetings(void *into, const void *from, void *data TW_UNUSED)
{
    struct meeting *meeting = into;
    const struct meeting *other = from;

    meeting->minutes.load += other->minutes.load;
    meeting->minutes.concerns |= other->minutes.concerns;
    if (other->minutes.most_load > meeting->minutes.most_load)
        meeting->minutes.most_load = other->minutes.most_load;
    if (precedes(other->first, meeting->first))
        meeting->first = other->first;
    if (precedes(meeting->last, other->last))
        meeting->last = other->last;
}

struct minutes meet(struct shard *shard, enum occasion occasion, uint64_t concerns)
{
    static const char *const doing[] = {[AT_START] = "is starting",
                                        [AT_STEP] = "is beginning a step",
                                        [AT_SYSTEM] = "is between two systems",
                                        [AT_REQUIREMENT] = "is testing what a system requires",
                                        [AT_HAND_OVER] = "is handing over",
                                        [AT_POLICIES] = "is applying the policies of links",
                                        [AT_TOTAL] = "wants a total",
                                        [AT_SUMMARY] = "wants a summary",
                                        [AT_SAVE] = "is saving",
                                        [AT_LOAD] = "is loading",
                                        [AT_END] = "is stopping",
                                        [AT_GIVING_UP] = "could not start"};
    tw_context *tw = shard->run.tw;
    const struct attendant own = {occasion == AT_GIVING_UP ? UINT64_MAX : tw_step_number(tw),
                                  occasion, shard->ranks.own};
    const uint64_t load = occasion == AT_GIVING_UP ? 0 : tw_count(tw, shard->placed);
    struct meeting meeting = {{load, load, concerns}, own, own};

    if (!ranks_combine(&shard->ranks, &meeting, sizeof meeting, merge_meetings, NULL))
        return (struct minutes){0};
    if (meeting.last.occasion == AT_GIVING_UP && meeting.first.occasion != AT_GIVING_UP)
        run_fail(&shard->run, "rank %u %s", meeting.last.rank, doing[AT_GIVING_UP]);
    else if (meeting.first.step != meeting.last.step ||
             meeting.first.occasion != meeting.last.occasion)
        run_fail(&shard->run,
                 "the ranks have gone different ways: rank %u %s at step %" PRIu64
                 ", but rank %u %s at step %" PRIu64,
                 meeting.first.rank, doing[meeting.first.occasion], meeting.first.step,
                 meeting.last.rank, doing[meeting.last.occasion], meeting.last.step);
    return shard->run.failed ? (struct minutes){0} : meeting.minutes;
}
