#pragma once
#include "store/query.h"

/* Finds the components and links that a parsed query names, and checks that they suit their terms.
 */
tw_status query_find_types(tw_query *query, struct error *error);
