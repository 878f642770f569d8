/* Has the host keep as many steps as the settings allow, and knows why there are none. */
#pragma once
#include <tickwell.h>

enum lack { LACK_NO_STEP_YET, LACK_RESTORED, LACK_RELOADED, LACK_COPY_REFUSED };

struct step_budget {
    uint32_t most_steps;
    uint64_t most_bytes;
    uint32_t asked_steps;
    size_t measured_entities;
    uint32_t ticks_unmeasured;
    enum lack lack; /* what last left the world without kept steps */
    /* At the last look. */
    uint64_t step;
    uint64_t reloads;
    bool had_steps;
};

/* During init: reads the settings. */
void step_budget_init(tw_context *tw, struct step_budget *budget);
/* Between ticks: keeps as many steps as fit in the allowance, at the world's present size. */
void step_budget_fit(tw_context *tw, struct step_budget *budget);

void step_budget_end_tick(tw_context *tw, struct step_budget *budget);
void step_budget_note_restore(tw_context *tw, struct step_budget *budget);

/* Why the world cannot go back at all; null if it can. */
const char *step_budget_explain(tw_context *tw, struct step_budget *budget);
