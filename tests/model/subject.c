#include "model/subject.h"

#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t n;
} Plain;
typedef struct {
    int32_t n, echo[2];
} Large;
/* The ticket stands for a resource: it is not listed, and each copy needs its own. */
typedef struct {
    int32_t n, ticket;
} Owner;

static const Large large_default = {LARGE_DEFAULT, {~LARGE_DEFAULT, LARGE_DEFAULT}};

TW_TYPE_AS(Small, Plain, n);
TW_TYPE_DEFAULTS(Large, large_default, n, echo);
TW_TAG(Mark);
TW_TYPE_AS(Light, Plain, n);
TW_TAG(Switch);
TW_TYPE_AS(Slot, Plain, n);
TW_TAG(Lease);
TW_TYPE_AS(Owned, Owner, n);
TW_TYPE_AS(Kept, Owner, n);
TW_TYPE_AS(Items, Plain, n);
TW_TAG(Fed);
TW_TAG(Hungry);
TW_TAG(Starving);
TW_TYPE_AS(Weather, Plain, n);

tw_context *host;
const tw_type *types[COMPONENTS] = {
    TW_TYPE_OF(Small),    TW_TYPE_OF(Large),   TW_TYPE_OF(Mark),     TW_TYPE_OF(Light),
    TW_TYPE_OF(Switch),   TW_TYPE_OF(Slot),    TW_TYPE_OF(Lease),    TW_TYPE_OF(Owned),
    TW_TYPE_OF(Kept),     TW_TYPE_OF(Items),   TW_TYPE_OF(Fed),      TW_TYPE_OF(Hungry),
    TW_TYPE_OF(Starving), TW_TYPE_OF(Weather), TW_TYPE_OF(tw_ghost), TW_TYPE_OF(Destroyed)};
const char *const names[NAMES] = {"pike", "carp", "reed"};

enum { MAX_TICKETS = 1 << 16 };

static struct {
    int32_t numbers[MAX_TICKETS]; /* zero once released */
    int32_t issued;
    long unreleased;
    long default_balance; /* copies less releases */
} ledger;

static unsigned long current_seed;
static bool narrating;
static bool has_hooks;
static uint64_t hook_digest;

void disagree(const char *format, ...)
{
    char reason[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    ck_abort_msg("MODEL_SEED=%lu: %s", current_seed, reason);
    abort();
}

void narrate(const char *format, ...)
{
    va_list arguments;

    if (!narrating)
        return;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static int32_t issue(int32_t number)
{
    if (number == 0) {
        ledger.default_balance++;
        return 0;
    }
    require(++ledger.issued < MAX_TICKETS, "the ledger is full");
    ledger.numbers[ledger.issued] = number;
    ledger.unreleased++;
    return ledger.issued;
}

static void require_held(const Owner *owner, const char *when)
{
    require(owner->ticket >= 0 && owner->ticket <= ledger.issued &&
                ledger.numbers[owner->ticket] == owner->n,
            "owned value %d with ticket %d is %s after its release", owner->n, owner->ticket, when);
}

static void release(tw_context *tw TW_UNUSED, void *value)
{
    const Owner *owner = value;

    narrate("    release %d", owner->n);
    require_held(owner, "released again");
    ledger.numbers[owner->ticket] = 0;
    if (owner->ticket == 0)
        ledger.default_balance--;
    else
        ledger.unreleased--;
}

static tw_status copy(tw_context *tw TW_UNUSED, void *duplicate, const void *value)
{
    require_held(value, "copied");
    ((Owner *)duplicate)->ticket = issue(((const Owner *)value)->n);
    return TW_OK;
}

static size_t save(tw_context *tw TW_UNUSED, const void *value, void *bytes, size_t capacity)
{
    require_held(value, "saved");
    if (capacity >= sizeof(int32_t))
        memcpy(bytes, value, sizeof(int32_t));
    return sizeof(int32_t);
}

static tw_status load(tw_context *tw TW_UNUSED, void *value, const void *bytes, size_t size)
{
    require(size == sizeof(int32_t) && memcmp(bytes, value, size) == 0, "load got other bytes");
    ((Owner *)value)->ticket = issue(((Owner *)value)->n);
    return TW_OK;
}

/* A hook has no user data, so each component and event needs a function of its own. */
static void note_hook(tw_entity handle, component what, tw_lifecycle event, const void *value)
{
    narrate("    hook %d on %s of %d", event, types[what]->name, reference_find(handle));
    hook_digest += hook_call(handle, what, event, value ? subject_number(what, value) : 0);
}

#define HOOK(what, event)                                                                     \
    static void what##_##event(tw_context *tw TW_UNUSED, tw_entity handle, const void *value, \
                               const tw_origin *origin TW_UNUSED)                             \
    {                                                                                         \
        note_hook(handle, what, event, value);                                                \
    }
#define DEFINE_HOOKS(what) HOOK(what, TW_ADDED) HOOK(what, TW_REMOVED)
#define ATTACH_HOOKS(what)                                            \
    tw_debug_hook_type(host, TW_ADDED, types[what], what##_TW_ADDED); \
    tw_debug_hook_type(host, TW_REMOVED, types[what], what##_TW_REMOVED);
/* clang-format off */
#define EACH_HOOKED(X) \
    X(SMALL) X(LARGE) X(MARK) X(LIGHT) X(SWITCH) X(SLOT) X(LEASE) X(OWNED) X(KEPT) X(ITEMS) X(FED) \
    X(HUNGRY) X(STARVING) X(WEATHER) X(GHOST)
/* clang-format on */

EACH_HOOKED(DEFINE_HOOKS)

static void register_component(component what)
{
    tw_component_desc desc = {.size = sizeof desc, .type = types[what]};

    desc.flags = (ENABLEABLE & BIT(what) ? TW_ENABLEABLE : 0) |
                 (CLEANUP & BIT(what) ? TW_CLEANUP : 0) | (what == ITEMS ? TW_BUFFER : 0) |
                 (what == WEATHER ? TW_SINGLETON : 0) | (model.sparse & BIT(what) ? TW_SPARSE : 0);
    if (RELEASED & BIT(what)) {
        desc.release = release;
        desc.copy = copy;
        desc.save = save;
        desc.load = load;
    }
    tw_register_component(host, &desc);
}

/* One program in three keeps everything in tables. */
static uint32_t choose_sparse(unsigned long seed)
{
    return seed % 3 ? (uint32_t)(seed * 0x9E3779B97F4A7C15U >> 40) & MAY_BE_SPARSE : 0;
}

void subject_open(tw_context *tw, unsigned long seed, bool hooked)
{
    host = tw;
    current_seed = seed;
    narrating = getenv("MODEL_TRACE") != NULL;
    has_hooks = hooked;
    hook_digest = 0;
    model.sparse = choose_sparse(seed);
    ledger.issued = 0;
    ledger.unreleased = ledger.default_balance = 0;
    for (unsigned long i = 0; i < DESTROYED; i++)
        register_component((component)((i + seed) % DESTROYED));
    tw_partition(host, "Fed, Hungry, Starving");
    if (hooked) {
        EACH_HOOKED(ATTACH_HOOKS)
    }
}

void subject_value(component what, int32_t number, int32_t *array, size_t index)
{
    int32_t *words = array + index * (types[what]->bytes / sizeof *array);

    words[0] = number;
    if (RELEASED & BIT(what))
        words[1] = issue(number);
    if (what == LARGE) {
        words[1] = ~number;
        words[2] = number;
    }
}

void subject_take_back(component what, int32_t *value)
{
    if (RELEASED & BIT(what))
        release(host, value);
}

int32_t subject_number(component what, const void *value)
{
    const int32_t *words = value;

    require(value, "no value for %s", types[what]->name);
    if (RELEASED & BIT(what))
        require_held(value, "shown");
    if (what == LARGE)
        require(words[1] == ~words[0] && words[2] == words[0], "a Large value is torn");
    return words[0];
}

long subject_unreleased(void)
{
    return ledger.unreleased;
}

long subject_unreleased_defaults(void)
{
    return ledger.default_balance + model.defaults_made;
}

bool subject_hooks_agree(void)
{
    return !has_hooks || hook_digest == model.hook_digest;
}
