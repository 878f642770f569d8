/* Repeats an operation on a new world, and refuses another of its allocations each time. */
#ifndef TESTS_FAULTS_TRIALS_H
#define TESTS_FAULTS_TRIALS_H

#include "faults/faults.h"

struct operation {
    const char *name;
    tw_status (*run)(void);
    void (*prepare)(void); /* with all the memory that it needs; may be null */
    const char *override;
    const char *file; /* what it writes; may be null */
    const char *path; /* of the world; null for the workshop */
    /* Tries each call that a plugin makes, and not each allocation of the host behind it. */
    bool is_about_plugins;
    bool uses_up_handles; /* even when it fails, so that a second try gives others */
};

extern const struct operation *operation;
extern tw_world *world;
extern tw_context *host;
extern char trial[128]; /* for messages */

/* Fails the test unless it holds. Unlike Check's assertions, it costs nothing when it does. */
void expect(bool holds, const char *claim);

/* Both replace `world` with that of the operation's file. The second must succeed. */
tw_status start(void);
void just_start(void);
tw_status step(void);

/* Frees `world`, and expects that nothing of it is left. */
void close_world(void);

/* Makes the test's folder the working one, and the one for temporary files. */
void enter_test_folder(void);
size_t count_entries(const char *folder);

/* Has the plugin that test_copy_plugin copies found first. */
void copy_plugin(const char *name);

/* An allocation is refused in two ways: alone, and with all that follow it. */
void refuse_each_allocation(const struct operation *tried);

#endif
