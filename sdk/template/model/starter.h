/* The components of the starter model, for its tests too. */
#pragma once
#include <tickwell/plugins/grid.h>

typedef enum { UNAWARE, SPREADING, BORED } Mood;

typedef struct {
    Mood mood;
    bool has_heard;
    uint32_t told; /* how many others have the rumour from this one */
} Person;

TW_ENUM(Mood, UNAWARE, SPREADING, BORED);
TW_TYPE(Person, TW_NAMED(mood, Mood), has_heard, told);
