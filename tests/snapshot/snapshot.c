#include "snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int live_notes;
int hooks_left = -1;

tw_world *new_world(void)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged, .seed = 7));

    ck_assert_ptr_nonnull(world);
    return world;
}

void run_steps(tw_world *world, int count)
{
    tw_status status = TW_OK;

    for (int i = 0; i < count && status == TW_OK; i++)
        status = tw_world_step(world);
    ok(status);
}

tw_snapshot *taken(tw_context *tw, uint32_t flags)
{
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    ck_assert_msg(tw_take_snapshot(tw, snapshot, flags) == TW_OK, "%s", tw_error(tw));
    return snapshot;
}

tw_snapshot *carried_over(tw_context *from, tw_context *to)
{
    tw_snapshot *original = taken(from, TW_PORTABLE);
    tw_snapshot *copy = tw_snapshot_new(to);
    size_t size = 0;
    const void *bytes = tw_snapshot_bytes(original, &size);

    ok(tw_snapshot_from_bytes(to, copy, bytes, size));
    tw_snapshot_free(from, original);
    return copy;
}

static char *own_text(const char *text, size_t length)
{
    live_notes++;
    return strndup(text, length);
}

Note new_note(const char *text)
{
    return (Note){(uint32_t)strlen(text), own_text(text, strlen(text))};
}

static void release_note(tw_context *tw TW_UNUSED, void *value)
{
    const Note *note = value;

    live_notes -= note->text != NULL;
    free(note->text);
}

static bool hook_may_succeed(void)
{
    return hooks_left < 0 || (hooks_left > 0 && hooks_left--);
}

static tw_status copy_note(tw_context *tw TW_UNUSED, void *copy, const void *value)
{
    const Note *note = value;

    if (!hook_may_succeed())
        return TW_FAILED;
    ((Note *)copy)->text = note->text ? own_text(note->text, note->length) : NULL;
    return TW_OK;
}

static size_t save_note(tw_context *tw TW_UNUSED, const void *value, void *bytes, size_t capacity)
{
    const Note *note = value;

    if (note->text && note->length <= capacity)
        memcpy(bytes, note->text, note->length);
    return note->length;
}

static tw_status load_note(tw_context *tw TW_UNUSED, void *value, const void *bytes, size_t size)
{
    Note *note = value;

    if (!hook_may_succeed() || size != note->length || memchr(bytes, 0, size))
        return TW_BAD_INPUT;
    if (size)
        note->text = own_text(bytes, size);
    return TW_OK;
}

void register_note(tw_context *tw, unsigned hooks, uint32_t flags)
{
    tw_register_component(tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Note), .flags = flags,
                                      .release = release_note,
                                      .copy = hooks & NOTE_COPIES ? copy_note : NULL,
                                      .save = hooks & NOTE_SAVES ? save_note : NULL,
                                      .load = hooks & NOTE_SAVES ? load_note : NULL));
}

Suite *test_suite(void)
{
    TCase *const cases[] = {checksum_tests(), file_tests(),   memory_tests(),  migration_tests(),
                            owned_tests(),    packed_tests(), rollback_tests()};
    Suite *suite = suite_create("snapshot");

    for (size_t i = 0; i < sizeof cases / sizeof(TCase *); i++)
        suite_add_tcase(suite, cases[i]);
    return suite;
}
