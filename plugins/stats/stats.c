/* Reads the columns, makes a row when one is due, and offers the service. */
#include "measure.h"
#include "table.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <tickwell/run.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

#define PREFIX "measure."
enum { AFTER_THE_MODEL = 1000 };

/* Each array has an item for every column. One that a plugin adds is a measure without a key. */
typedef struct {
    struct table table;
    struct measure *measures;
    struct tally *tallies;
    uint64_t every;
    bool has_begun; /* the step at which the run started has had its turn */
    bool has_guests;
    bool is_measuring;
    tw_subscription subscriptions;
} tw_stats_state;
TW_OPAQUE_TYPE(tw_stats_state);

static size_t find_column(const tw_stats_state *state, const char *name)
{
    size_t column = 0;

    while (column < state->table.columns && strcasecmp(state->table.names[column], name) != 0)
        column++;
    return column;
}

/* Null after failing the load. */
static struct measure *new_column(tw_context *tw, tw_stats_state *state, const char *name)
{
    const size_t count = state->table.columns + 1;

    if (count > MOST_COLUMNS) {
        tw_fail(tw, "the table of stats has at most %d columns", MOST_COLUMNS);
        return NULL;
    }

    struct measure *measures = reallocarray(state->measures, count, sizeof *measures);
    struct tally *tallies = reallocarray(state->tallies, count, sizeof *tallies);
    state->measures = measures ? measures : state->measures;
    state->tallies = tallies ? tallies : state->tallies;
    state->table.names[count - 1] = measures && tallies ? strdup(name) : NULL;
    if (!measures || !state->table.names[count - 1]) {
        tw_fail(tw, "out of memory for the table of stats");
        return NULL;
    }
    measures[state->table.columns++] = (struct measure){0};
    return &measures[count - 1];
}

static tw_status add_guest(tw_context *tw, tw_stats_state *state, const char *name,
                           tw_summary summary)
{
    const size_t column = find_column(state, name);
    const bool is_new = column == state->table.columns;

    if (!is_new && (!column || state->measures[column].key || !tw_is_reloading(tw)))
        return tw_fail(tw, "the table of stats already has a column \"%s\"", name);
    if (is_new)
        table_close(tw, &state->table);

    struct measure *measure = is_new ? new_column(tw, state, name) : &state->measures[column];
    if (!measure)
        return TW_FAILED;
    measure->summary = summary;
    state->has_guests = true;
    return TW_OK;
}

static tw_status add_column(tw_context *tw, const tw_stats *stats, const char *name,
                            tw_summary summary)
{
    tw_stats_state *state = tw_provider_state(tw, stats, tw_stats_state);

    if (!name || !*name || (unsigned)summary > TW_STATS_DEVIATION || state->is_measuring)
        return tw_fail(tw, "a column of stats is added in init, with a name and a tw_summary");
    return add_guest(tw, state, name, summary);
}

static void record(tw_context *tw, const tw_stats *stats, const char *name, double value)
{
    tw_stats_state *state = tw_provider_state(tw, stats, tw_stats_state);
    const size_t column = name ? find_column(state, name) : 0;

    if (!state->is_measuring)
        tw_fail(tw, "values for stats are recorded in a handler of tw_measuring");
    else if (!column || column == state->table.columns || state->measures[column].key)
        tw_fail(tw, "no plugin has added a column \"%s\" to stats", name ? name : "");
    else
        tally_add(&state->tallies[column], state->measures[column].summary, &value, 1);
}

static tw_stats_table latest(tw_context *tw, const tw_stats *stats)
{
    const struct table *table = &tw_provider_state(tw, stats, tw_stats_state)->table;

    return (tw_stats_table){table->columns, table->rows, (const char *const *)table->names,
                            table->figures};
}

static void merge_rows(void *into, const void *from, void *data)
{
    const tw_stats_state *state = data;
    struct tally *tallies = into;
    const struct tally *others = from;

    for (size_t i = 0; i < state->table.columns; i++)
        tally_merge(&tallies[i], state->measures[i].summary, &others[i]);
}

static bool merge_with_peers(tw_context *tw, tw_stats_state *state, const tw_stats_peers *peers)
{
    if (peers->rank(tw, peers))
        state->table.path = NULL;
    return peers->combine(tw, peers, state->tallies, state->table.columns * sizeof *state->tallies,
                          merge_rows, state) == TW_OK;
}

static void make_row(tw_context *tw, tw_stats_state *state, uint64_t step)
{
    const size_t columns = state->table.columns;

    state->has_begun = true;
    if (step % state->every)
        return;

    const tw_stats_peers *peers =
        tw_find_service(tw, TW_STATS_PEERS_SERVICE, TW_STATS_PEERS_VERSION, sizeof *peers);
    const bool was_running = tw_running(tw);
    memset(state->tallies, 0, columns * sizeof *state->tallies);
    for (size_t i = 1; i < columns; i++) {
        if (state->measures[i].key)
            measure_take(tw, &state->measures[i], peers, &state->tallies[i]);
    }

    /* A measure that has failed the run has no figure, and an empty cell would be one. */
    const bool are_taken = tw_running(tw) == was_running;
    state->is_measuring = true;
    if (state->has_guests)
        tw_emit(tw, tw_measuring, NULL);
    state->is_measuring = false;

    const bool are_merged = !peers || merge_with_peers(tw, state, peers);
    double *row = are_taken && are_merged ? table_add_row(tw, &state->table) : NULL;
    for (size_t i = 0; row && i < columns; i++) {
        const struct measure *measure = &state->measures[i];

        row[i] = !i                 ? (double)step
                 : measure->is_lost ? NAN
                                    : tally_figure(&state->tallies[i], measure->summary);
    }
}

/* Not on *ready*, when what the plugins have spawned is still queued. */
static void before_step(tw_context *tw, const tw_events *events)
{
    tw_stats_state *state = events->data;

    if (!state->has_begun)
        make_row(tw, state, tw_step_number(tw));
}

/* A later row was made as its step ended, before anything that begins the next. */
static void after_load(tw_context *tw, const tw_events *events)
{
    if (tw_payload(events, tw_ready)->reason == TW_READY_LOADED && tw_step_number(tw) > 0)
        before_step(tw, events);
}

static void after_step(tw_context *tw, const tw_events *events)
{
    make_row(tw, events->data, tw_step_number(tw) + 1);
}

static void after_tick(tw_context *tw, const tw_events *events)
{
    tw_stats_state *state = events->data;

    table_settle(tw, &state->table, tw_oldest_step(tw));
}

static void after_restore(tw_context *tw, const tw_events *events)
{
    tw_stats_state *state = events->data;

    table_cut(&state->table, tw_step_number(tw));
}

/* A run of no steps still has its first row. */
static void before_end(tw_context *tw, const tw_events *events)
{
    tw_stats_state *state = events->data;

    if (!state->has_begun && tw_submit(tw) == TW_OK)
        make_row(tw, state, tw_step_number(tw));
}

/* The file grows in place, so one that exists need not be replaceable. Of peers, only the first
 * needs to reach it. */
static bool may_write(tw_context *tw, const char *path)
{
    struct stat file;

    return tw_find_service(tw, TW_STATS_PEERS_SERVICE, TW_STATS_PEERS_VERSION,
                           sizeof(tw_stats_peers)) ||
           (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, W_OK)) ||
           tw_check_output(tw, path) == TW_OK;
}

/* The scenes' submission is the first moment, and in a check the only one, at which all names are
 * known. A world that starts from a snapshot has none before *ready*. */
static void check(tw_context *tw, const tw_events *events)
{
    tw_stats_state *state = events->data;

    for (size_t i = 1; i < state->table.columns; i++) {
        if (state->measures[i].key)
            measure_check(tw, &state->measures[i]);
    }
    if (state->table.path && !may_write(tw, state->table.path))
        tw_config_reject(tw, "file", "%s", tw_error(tw));
}

static void listen(tw_context *tw, const char *event, tw_event_fn *handler, uint32_t flags)
{
    tw_stats_state *state = tw_state(tw, tw_stats_state);
    const tw_subscriber_desc *desc =
        TW_DESC(tw_subscriber_desc, .event = event, .handler = handler, .flags = flags,
                .data = state, .priority = AFTER_THE_MODEL);

    tw_gather(tw, state->subscriptions, tw_register_subscriber(tw, desc));
}

static void suggest_prefix(tw_context *tw, const char *key)
{
    const size_t length = strcspn(key, "._ ");
    char start[2 * sizeof PREFIX];

    snprintf(start, sizeof start, "%.*s.", (int)length, key);
    if (key[length] && tw_suggest(start, (const char *[]){PREFIX}, 1) &&
        tw_config_text(tw, key, NULL))
        tw_config_reject(tw, key, "the key is unknown; did you mean \"" PREFIX "%s\"?",
                         key + length + 1);
}

/* Goes on after a bad measure, to find the others. */
static bool read_measures(tw_context *tw, tw_stats_state *state)
{
    bool are_sound = true;

    for (const char *const *key = tw_config_keys(tw, NULL); *key; key++) {
        if (strncasecmp(*key, PREFIX, strlen(PREFIX)) != 0) {
            suggest_prefix(tw, *key);
            continue;
        }

        const char *name = *key + strlen(PREFIX);
        if (!*name || !find_column(state, name)) {
            tw_config_reject(tw, *key, "a measure needs a name, other than \"step\"");
            are_sound = false;
            continue;
        }

        struct measure *measure = new_column(tw, state, name);
        if (!measure)
            return false;
        are_sound &= measure_read(tw, measure, *key);
    }
    return are_sound;
}

/* What outlasts a reload: two flags, then the summary and the name of each plugin's column. */
static bool hand_over(tw_context *tw, const tw_stats_state *state)
{
    char *block = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&block, &size);

    if (!stream)
        return false;
    fprintf(stream, "%c%c", (int)state->has_begun, (int)state->table.continues);
    for (size_t i = 1; i < state->table.columns; i++) {
        if (!state->measures[i].key)
            fprintf(stream, "%c%s%c", state->measures[i].summary, state->table.names[i], '\0');
    }

    const bool is_kept = !fclose(stream) && block && tw_hand_over(tw, block, size) == TW_OK;
    free(block);
    return is_kept;
}

/* There is no block if memory ran out for it. The file must not be started afresh even then. */
static bool take_over(tw_context *tw, tw_stats_state *state)
{
    size_t size = 0;
    const char *block = tw_take_over(tw, &size);

    state->has_begun = !block || block[0];
    state->table.continues = !block || block[1];
    for (size_t at = 2; block && at < size; at += strlen(block + at + 1) + 2) {
        if (add_guest(tw, state, block + at + 1, (tw_summary)block[at]) != TW_OK)
            return false;
    }
    return true;
}

static void free_columns(tw_stats_state *state)
{
    for (size_t i = 0; i < state->table.columns; i++) {
        measure_free(&state->measures[i]);
        free(state->table.names[i]);
    }
    free(state->measures);
    free(state->tallies);
}

static void stats_shutdown(tw_context *tw)
{
    tw_stats_state *state = tw_state(tw, tw_stats_state);

    tw_dispose(tw, state->subscriptions);
    table_close(tw, &state->table);
    if (tw_is_reloading(tw) && !hand_over(tw, state))
        tw_fail(tw, "out of memory for the table of stats");
    free_columns(state);
}

static tw_status stats_init(tw_context *tw)
{
    static const tw_stats service = {add_column, record, latest};
    tw_stats_state *state = tw_state(tw, tw_stats_state);
    const char *path = tw_config_path(tw, "file", NULL);

    state->table.path = strcmp(tw_config_text(tw, "file", ""), "-") ? path : "-";
    tw_config_local(tw, "file");
    state->every = (uint64_t)tw_config_integer_between(tw, "every", 1, 1, INT64_MAX);
    state->subscriptions = tw_group(tw);
    tw_event(tw, tw_measuring);
    tw_offer(tw, TW_STATS_SERVICE, TW_STATS_VERSION, &service);
    listen(tw, TW_FIXED_UPDATE_STARTED, before_step, 0);
    listen(tw, TW_FIXED_UPDATE_COMPLETED, after_step, 0);
    listen(tw, TW_VARIABLE_UPDATE_COMPLETED, after_tick, 0);
    listen(tw, TW_DESERIALIZE_COMPLETED, after_restore, 0);
    listen(tw, TW_STOPPING, before_end, 0);
    if (!tw_is_reloading(tw)) {
        listen(tw, TW_SUBMISSION_STARTED, check, TW_ONCE);
        listen(tw, TW_READY, check, TW_ONCE);
        listen(tw, TW_READY, after_load, TW_ONCE);
    }
    if (new_column(tw, state, "step") && read_measures(tw, state) &&
        (!tw_is_reloading(tw) || take_over(tw, state)) && !*tw_error(tw))
        return TW_OK;
    free_columns(state);
    return TW_BAD_INPUT;
}

TW_PLUGIN("stats", "1.1", tw_stats_state, stats_init, stats_shutdown);
