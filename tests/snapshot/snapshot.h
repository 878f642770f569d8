/* What the snapshot tests share. */
#ifndef TESTS_SNAPSHOT_H
#define TESTS_SNAPSHOT_H

#include "support/log.h"
#include "support/support.h"

#include <tickwell/embed.h>

#define ok(call) ck_assert_msg((call) == TW_OK, "%s failed; the log has: %.2000s", #call, logged)
#define refused(tw, call, reason)                \
    do {                                         \
        ck_assert_int_eq((call), TW_BAD_INPUT);  \
        assert_contains(tw_error(tw), (reason)); \
    } while (0)

/* A world that is not started, and logs to `logged`. */
tw_world *new_world(void);
void run_steps(tw_world *world, int count);
/* A new snapshot of the world as it is. */
tw_snapshot *taken(tw_context *tw, uint32_t flags);
/* A snapshot for `to` with the bytes of the world `from`. */
tw_snapshot *carried_over(tw_context *from, tw_context *to);

/* The farm: a world that uses at random all that a snapshot has to keep, and ends every tick with
 * commands, posts, inputs and transitions pending. Its listed state has a hash of all that its
 * callbacks were shown, in order, so its checksum tells whether it has run the very same way. */
tw_world *new_farm(void);
tw_world *start_farm(tw_world *world);
tw_world *started_farm(int steps);
/* An entity with a Steer, which never dies. */
tw_entity farm_tractor(tw_context *tw);

typedef struct Position {
    float x, y;
} Position;
TW_TYPE(Position, x, y);

typedef struct Steer {
    int32_t turn;
} Steer;
TW_TYPE(Steer, turn);

typedef struct Bell {
    int32_t pitch;
} Bell;
TW_TYPE(Bell, pitch);

/* A component that owns its text. */
typedef struct Note {
    uint32_t length;
    char *text;
} Note;
TW_TYPE(Note, length);

enum note_hooks { NOTE_COPIES = 1, NOTE_SAVES = 2 };
void register_note(tw_context *tw, unsigned hooks, uint32_t flags);
Note new_note(const char *text);
extern int live_notes;
/* Unless it is negative: how many more copy or load hooks succeed. */
extern int hooks_left;

TCase *checksum_tests(void);
TCase *file_tests(void);
TCase *memory_tests(void);
TCase *migration_tests(void);
TCase *owned_tests(void);
TCase *packed_tests(void);
TCase *rollback_tests(void);

#endif
