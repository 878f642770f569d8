/* The grammar of queries. */
#pragma once
#include "store/query.h"

/* Fills in a query's terms and masks from its text. */
tw_status query_parse(tw_query *query, struct error *error);
