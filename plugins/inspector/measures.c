/* The newest rows of the plugin `stats`. */
#include "api.h"

#include <math.h>
#include <tickwell/plugins/stats.h>

/* Keeps the reply short enough to make between two ticks. */
enum { MOST_ROWS = 1000, MOST_FIGURES = 16000 };

static json_t *column_json(const tw_stats_table *table, size_t column, size_t rows)
{
    json_t *figures = json_array();

    for (size_t row = table->rows - rows; row < table->rows; row++) {
        const double figure = table->figures[row * table->columns + column];

        list_append(&figures, !column            ? json_integer((json_int_t)figure)
                              : isfinite(figure) ? json_real(figure)
                                                 : json_null());
    }
    return figures;
}

struct reply api_measures(tw_context *tw, const struct request *request)
{
    const tw_stats *stats = tw_find_service(tw, TW_STATS_SERVICE, TW_STATS_VERSION, sizeof *stats);
    const tw_stats_table table = stats ? stats->table(tw, stats) : (tw_stats_table){.columns = 1};
    const size_t room =
        table.columns * MOST_ROWS > MOST_FIGURES ? MOST_FIGURES / table.columns : MOST_ROWS;
    const size_t rows = table.rows < room ? table.rows : room;
    json_t *measures = json_array();

    (void)request;
    for (size_t column = 1; column < table.columns; column++)
        list_append(&measures, json_pack("{so so}", "name", text_json(table.names[column]),
                                         "figures", column_json(&table, column, rows)));
    return reply_with(
        json_pack("{so so}", "steps", column_json(&table, 0, rows), "measures", measures));
}
