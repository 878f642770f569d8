#include "model/reference.h"

#include <stdlib.h>
#include <string.h>

reference model;

static entity *const entities = model.state.entities;

void reference_reset(tw_entity global)
{
    memset(&model.state, 0, offsetof(reference_state, commands));
    model.watcher_count = model.monitor_count = 0;
    model.hook_digest = hook_call(global, WEATHER, TW_ADDED, 0);
    model.defaults_made = 0;
    reference_give(reference_spawn(global), WEATHER, 0);
    entities[GLOBAL].submitted = true;
}

int reference_find(tw_entity handle)
{
    for (int who = 0; who < model.state.entity_count; who++) {
        if (tw_same(entities[who].handle, handle))
            return who;
    }
    return NOBODY;
}

bool reference_alive(int who)
{
    return entities[who].exists && !(entities[who].now.has & BIT(DESTROYED));
}

int32_t reference_default(component what)
{
    return what == LARGE ? LARGE_DEFAULT : 0;
}

uint64_t hook_call(tw_entity handle, component what, tw_lifecycle event, int32_t value)
{
    const uint32_t facts[] = {handle.index, handle.generation, what, event, (uint32_t)value};
    uint64_t hash = 1;

    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        hash = (hash ^ hash >> 29 ^ facts[i]) * 0x9e3779b97f4a7c15U;
    return hash;
}

static bool matches(const scope *terms, int who, uint32_t has, uint32_t off)
{
    const uint32_t named = terms->required | terms->optional | terms->alternatives;
    const uint32_t on = has & ~off;

    if (who == GLOBAL && !(named & has))
        return false;
    if (has & (BIT(DESTROYED) | BIT(GHOST)) & ~named)
        return false;
    if (terms->exact)
        return (has & (~model.sparse | terms->required)) == terms->required;
    return (on & terms->required) == terms->required && !(on & terms->excluded) &&
           (!terms->alternatives || on & terms->alternatives);
}

static bool is_there(const entity *it)
{
    return it->exists && it->submitted;
}

bool reference_sees(const scope *query, int who)
{
    return is_there(&entities[who]) &&
           matches(query, who, entities[who].now.has, entities[who].now.off);
}

static bool in_scope(const scope *terms, int who, const entity *it)
{
    return is_there(it) && matches(terms, who, it->now.has, 0);
}

int reference_spawn(tw_entity handle)
{
    entities[model.state.entity_count] = (entity){.handle = handle,
                                                  .exists = true,
                                                  .parent = NOBODY,
                                                  .name = NOBODY,
                                                  .last_parent = NOBODY,
                                                  .last_name = NOBODY,
                                                  .scene = NOBODY};
    model.state.has_work = true;
    return model.state.entity_count++;
}

void reference_give(int who, component what, int32_t value)
{
    contents *now = &entities[who].now;

    if (!(now->has & BIT(what))) {
        now->has |= BIT(what);
        now->off &= ~BIT(what);
        now->values[what] = reference_default(what);
        if (what == ITEMS)
            now->item_count = 0;
        if (RELEASED & BIT(what) && value == 0)
            model.defaults_made++;
    }
    if (value != 0)
        now->values[what] = value;
}

bool reference_destroy(int who, tw_cause cause)
{
    if (who == GLOBAL || !reference_alive(who))
        return false;

    const bool first = entities[who].doom == 0;

    entities[who].doom |= BIT(cause);
    model.state.has_work = true;
    return first;
}

void reference_queue(command change)
{
    const bool cleans_up = change.kind == REMOVE && CLEANUP & BIT(change.operand);

    if (!reference_alive(change.entity) && !(cleans_up && entities[change.entity].exists))
        return;
    if (change.kind == ADOPT && change.operand != NOBODY && !reference_alive(change.operand))
        return;
    if (model.state.command_count == MAX_COMMANDS)
        abort();
    model.state.commands[model.state.command_count++] = change;
    model.state.has_work = true;
}

int32_t *reference_edit_queued(int who, component what)
{
    const bool has = entities[who].now.has & BIT(what);
    bool is_added = false;

    for (int i = reference_alive(who) ? model.state.command_count : 0; i-- > 0;) {
        command *change = &model.state.commands[i];

        if (change->entity != who || change->kind == ADOPT || change->operand != (int)what)
            continue;
        if (change->kind == REMOVE && !is_added)
            return NULL;
        if (change->kind == REMOVE)
            break;
        if (change->value != 0)
            return &change->value;
        is_added = true;
    }
    if (has || !is_added)
        return has ? &entities[who].now.values[what] : NULL;
    reference_queue((command){ADD, who, what, reference_default(what)});
    return &model.state.commands[model.state.command_count - 1].value;
}

void reference_name(int who, int name)
{
    if (entities[who].name != name)
        entities[who].named_at = ++model.state.clock;
    entities[who].name = name;
}

static void keep(backlog *kept, int who, bool enters, const transition *change)
{
    if (enters)
        kept->enters[who] = *change;
    else if (kept->enters[who].due)
        kept->enters[who].due = false;
    else
        kept->exits[who] = *change;
}

static void report(watcher *to, int who, tw_lifecycle event, const transition *change)
{
    if (to->monitor != NOBODY && event != TW_MOVED) {
        keep(&model.state.backlogs[to->monitor], who, event == TW_ADDED, change);
    } else if (to->monitor == NOBODY && event == to->event) {
        to->reports[who] = *change;
        to->due_count++;
    }
}

void reference_subscribe(watcher *subscriber, bool existing)
{
    subscriber->active = true;
    subscriber->catching_up = existing;
    for (int who = 0; existing && who < model.state.entity_count; who++) {
        const transition match = {.due = true,
                                  .is_there = true,
                                  .after = entities[who].now.has,
                                  .causes = BIT(TW_CAUSE_EXISTING),
                                  .shown = entities[who].now};

        if (in_scope(&subscriber->scope, who, &entities[who]))
            report(subscriber, who, TW_ADDED, &match);
    }
}

void reference_dispose(watcher *subscriber)
{
    subscriber->active = false;
    subscriber->due_count = 0;
}

static int stage(const watcher *observer)
{
    if (observer->catching_up)
        return 3;
    return observer->event == TW_REMOVED ? 0 : observer->event == TW_MOVED ? 1 : 2;
}

const watcher *reference_next_observer(void)
{
    const watcher *next = NULL;

    for (const watcher *it = model.watchers; it < model.watchers + model.watcher_count; it++) {
        if (it->due_count > 0 && (!next || stage(it) < stage(next) ||
                                  (stage(it) == stage(next) && it->priority < next->priority)))
            next = it;
    }
    return next;
}

static void adopt(int child, int parent)
{
    for (int above = parent; above != NOBODY; above = entities[above].parent) {
        if (above == child)
            return;
    }
    if (entities[child].parent != parent)
        entities[child].adopted_at = ++model.state.clock;
    entities[child].parent = parent;
}

static uint32_t inherited_doom(int who)
{
    uint32_t doom = 0;

    for (; who != NOBODY; who = entities[who].parent)
        doom |= entities[who].doom;
    return doom;
}

/* The set that the entity's commands leave it with, and the values given for that set. */
static uint32_t net_effect(int who, int32_t given[COMPONENTS])
{
    uint32_t has = entities[who].now.has;

    for (int i = 0; i < model.state.command_count; i++) {
        const command *change = &model.state.commands[i];

        if (change->entity != who || change->kind == ADOPT)
            continue;
        if (change->kind == REMOVE) {
            has &= ~BIT(change->operand);
            given[change->operand] = 0;
            continue;
        }
        if (PARTITION & BIT(change->operand))
            has &= ~(uint32_t)PARTITION;
        has |= BIT(change->operand);
        if (change->value != 0)
            given[change->operand] = change->value;
    }
    return has;
}

static void apply(int who, bool doomed)
{
    entity *it = &entities[who];
    int32_t given[COMPONENTS] = {0};
    uint32_t has = net_effect(who, given);

    if (doomed) {
        has = (it->now.has & BIT(GHOST) ? 0 : has & CLEANUP) | BIT(DESTROYED);
        it->last_parent = it->parent;
        it->last_name = it->name;
        it->parent = it->name = NOBODY;
    }
    if (has == BIT(DESTROYED)) {
        has = 0;
        it->exists = false;
    }
    it->now.has &= has;
    it->now.off &= has;
    for (component what = 0; what < COMPONENTS; what++) {
        if (has & BIT(what))
            reference_give(who, what, given[what]);
    }
    it->submitted = true;
    it->doom = 0;
}

static void call_hook(int who, component what, tw_lifecycle event, int32_t value)
{
    model.hook_digest += hook_call(entities[who].handle, what, event, value);
}

/* Follows one component through the commands. A gain shows the last value that is given before
 * the next loss, so it is told late. */
static void call_hooks_of(int who, component what, bool doomed)
{
    const entity *it = &entities[who];
    const bool had = it->now.has & BIT(what);
    const int32_t plain = had ? it->now.values[what] : reference_default(what);
    int32_t value = plain;
    bool has = had;
    bool gained = false;

    for (int i = 0; i < model.state.command_count; i++) {
        const command *change = &model.state.commands[i];

        if (change->entity != who || change->kind == ADOPT)
            continue;

        const bool is_it = change->operand == (int)what;
        const bool is_rival = PARTITION & BIT(what) && PARTITION & BIT(change->operand);
        if (change->kind == ADD && is_it) {
            gained |= !has;
            has = true;
            value = gained && change->value != 0 ? change->value : value;
        } else if (has && (change->kind == ADD ? is_rival : is_it)) {
            if (gained)
                call_hook(who, what, TW_ADDED, value);
            call_hook(who, what, TW_REMOVED, value);
            has = gained = false;
            value = plain;
        }
    }
    if (gained)
        call_hook(who, what, TW_ADDED, value);
    if (doomed && has && !(CLEANUP & BIT(what)) && (gained || it->submitted))
        call_hook(who, what, TW_REMOVED, value);
}

static void call_hooks(int who, bool doomed)
{
    for (component what = 0; what < DESTROYED; what++) {
        if (what != ITEMS)
            call_hooks_of(who, what, doomed);
    }
}

static void tell_watchers(int who, const entity *old, uint32_t doom)
{
    const entity *young = &entities[who];
    transition change = {
        .due = true,
        .was_there = old->submitted,
        .is_there = young->exists,
        .before = old->submitted ? old->now.has : 0,
        .after = young->now.has,
        .causes = doom ? doom : BIT(old->submitted ? TW_CAUSE_CHANGE : TW_CAUSE_SPAWN),
    };

    if (change.was_there && change.is_there && (change.before ^ change.after) & BIT(GHOST))
        change.causes = BIT(TW_CAUSE_HAND_OVER);
    for (watcher *it = model.watchers; it < model.watchers + model.watcher_count; it++) {
        const bool matched = it->active && in_scope(&it->scope, who, old);
        const bool matching = it->active && in_scope(&it->scope, who, young);

        change.shown = matching ? young->now : old->now;
        if (matched != matching)
            report(it, who, matching ? TW_ADDED : TW_REMOVED, &change);
        else if (matched && (change.before ^ change.after) & ~model.sparse)
            report(it, who, TW_MOVED, &change);
    }
}

void reference_pass(void)
{
    const int count = model.state.entity_count;
    uint32_t doom[MAX_ENTITIES];

    for (int i = 0; i < model.watcher_count; i++)
        model.watchers[i].catching_up = false;
    for (int i = 0; i < model.state.command_count; i++) {
        if (model.state.commands[i].kind == ADOPT)
            adopt(model.state.commands[i].entity, model.state.commands[i].operand);
    }
    for (int who = 0; who < count; who++)
        doom[who] = inherited_doom(who);
    for (int who = 0; who < count; who++) {
        const entity old = entities[who];

        if (!old.exists)
            continue;
        call_hooks(who, doom[who] != 0);
        apply(who, doom[who] != 0);
        tell_watchers(who, &old, doom[who]);
    }
    model.state.command_count = 0;
    model.state.has_work = false;
}

void reference_end_submission(void)
{
    for (int who = 0; who < model.state.entity_count; who++)
        entities[who].last_parent = entities[who].last_name = NOBODY;
}
