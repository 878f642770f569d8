#include "agreement.h"

#include "meeting.h"

#include <tickwell/replay.h>

/* Subjects and values in turn, each with its zero byte. */
struct assumptions {
    struct run *run;
    byte_list text;
};

static void note(void *data, const char *subject, const char *value)
{
    struct assumptions *assumptions = data;

    list_append(assumptions->run, &assumptions->text, subject, strlen(subject) + 1);
    list_append(assumptions->run, &assumptions->text, value, strlen(value) + 1);
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static const char *value_of(const byte_list *text, const char *subject)
{
    for (const char *at = text->items; at && at < text->items + text->count;
         at = after(after(at))) {
        if (!strcmp(at, subject))
            return after(at);
    }
    return NULL;
}

/* Logs each subject of `listed` that is otherwise in `other`, and returns how many there are. */
static size_t compare(const struct shard *shard, const byte_list *listed, const byte_list *other,
                      bool listed_is_own)
{
    size_t count = 0;

    for (const char *at = listed->items; at && at < listed->items + listed->count;
         at = after(after(at))) {
        const char *value = value_of(other, at);

        if (value && (!listed_is_own || !strcmp(value, after(at))))
            continue;
        value = value ? value : "absent";
        tw_log(shard->run.tw, TW_ERROR, "%s is %s on rank %u, but %s on rank 0", at,
               listed_is_own ? after(at) : value, shard->ranks.own,
               listed_is_own ? value : after(at));
        count++;
    }
    return count;
}

static void refuse_unfit(tw_context *tw TW_UNUSED, const tw_subscription_info *info, void *data)
{
    if (!strcmp(info->plugin, "inspector") || !strcmp(info->plugin, "net"))
        run_fail(data,
                 "the plugin %s does not work across ranks; use one rank, perhaps with --load",
                 info->plugin);
}

bool check_agreement(struct shard *shard)
{
    struct assumptions own = {.run = &shard->run};
    byte_list first = {0};

    if (shard->has_agreed || shard->ranks.count == 1)
        return !shard->run.failed;
    shard->has_agreed = true;
    tw_each_subscription(shard->run.tw, refuse_unfit, &shard->run);
    meet(shard, AT_START, 0);
    run_check(&shard->run, tw_each_assumption(shard->run.tw, note, &own));
    list_append(&shard->run, &first, own.text.items, own.text.count);
    if (ranks_broadcast(&shard->ranks, &first) &&
        compare(shard, &own.text, &first, true) + compare(shard, &first, &own.text, false))
        run_fail(&shard->run, "rank %u does not run the same world as rank 0", shard->ranks.own);
    list_free(&own.text);
    list_free(&first);
    meet(shard, AT_START, 0);
    return !shard->run.failed;
}
