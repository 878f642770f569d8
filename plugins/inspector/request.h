/* A request to the JSON API, and the reading of its arguments. */
#pragma once
#include <jansson.h>
#include <tickwell.h>

struct request {
    bool is_post;
    const char *name;  /* what follows "api/" */
    json_t *arguments; /* an object: the body of a POST, or the parameters of a GET as strings */
};

/* Null if the argument is absent or no string. */
const char *request_text(const struct request *request, const char *key);
/* Leaves `*value` alone if the argument is absent; false unless it is a whole number in range. */
bool request_number(tw_context *tw, const struct request *request, const char *key, uint64_t least,
                    uint64_t most, uint64_t *value);

/* Reads "INDEX:GENERATION"; the null handle for anything else. */
tw_entity request_handle(tw_context *tw, const struct request *request, const char *key);
