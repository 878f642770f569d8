/* Plays a match again and again, and each time fails another of its allocations or writes. The
 * build sends the plugin's own allocations to the library's allocator. */
#include "net/pair.h"
#include "support/allocator.h"
#include "support/log.h"
#include "support/support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <tickwell/replay.h>
#include <unistd.h>

#define FOR_THE_LIBRARY __attribute__((visibility("default")))

/* With a sanitizer, every third allocation is tried, to save time. -DSTRIDE=1 tries them all. */
#if !defined(STRIDE) && defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STRIDE 3
#endif
#endif
#ifndef STRIDE
#define STRIDE 1
#endif

enum { MOST_TICKS = 1000 };

static const double step_seconds = 1.0 / 60;
static const tw_world_desc options = {
    .size = sizeof options, .log_level = TW_INFO, .log = keep_in_logged};
static const char *const recordings[SIDES] = {"desync-3-player-0.twr", "desync-3-player-1.twr"};

static tw_world *peers[SIDES];
static char trial[64];
static long writes_until_failure;

static bool write_fails(void)
{
    if (--writes_until_failure)
        return false;
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FOR_THE_LIBRARY ssize_t write(int descriptor, const void *bytes, size_t size)
{
    return write_fails() ? -1 : syscall(SYS_write, descriptor, bytes, size);
}

/* A real one would take most of the time. */
FOR_THE_LIBRARY int fsync(int descriptor TW_UNUSED)
{
    return write_fails() ? -1 : 0;
}

FOR_THE_LIBRARY int linkat(int old_folder, const char *old_path, int new_folder,
                           const char *new_path, int flags)
{
    return write_fails()
               ? -1
               : (int)syscall(SYS_linkat, old_folder, old_path, new_folder, new_path, flags);
}

FOR_THE_LIBRARY int rename(const char *old_path, const char *new_path)
{
    return write_fails() ? -1 : renameat(AT_FDCWD, old_path, AT_FDCWD, new_path);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Unlike Check's assertions, it costs nothing when it holds. */
static void expect(bool holds, const char *claim)
{
    if (!holds)
        ck_abort_msg("%s: expected that %s; the log: %.1500s", trial, claim, logged);
}

static bool runs(enum side side)
{
    return tw_running(tw_world_context(peers[side]));
}

static size_t count_logged(const char *text)
{
    size_t count = 0;

    for (const char *at = logged; (at = strstr(at, text)); at++)
        count++;
    return count;
}

/* With no delay, the peers guess wrong and roll back. */
static void prepare(const char *stop_at, bool strays)
{
    allocator_install(SIZE_MAX);
    logged[0] = '\0';
    for (enum side side = LISTENER; side < SIDES; side++) {
        peers[side] = pair_new_peer(side, &options);
        tw_world_set(peers[side], "net", "stop_at", stop_at);
        tw_world_set(peers[side], "net", "input_delay", "0");
        tw_world_set(peers[side], "net", "max_rollback", "2");
    }
    if (strays)
        tw_world_set(peers[JOINER], "game", "stray_at", "3");
}

/* Until one of them ends. */
static void play_together(double seconds_a_tick)
{
    tw_world_start(peers[LISTENER]);
    tw_world_start(peers[JOINER]);
    for (int ticks = 0; runs(LISTENER) && runs(JOINER); ticks++) {
        expect(ticks < MOST_TICKS, "the match ends");
        pair_tick(peers, seconds_a_tick);
    }
}

static void play(void)
{
    play_together(step_seconds);
    pair_deliver(runs(LISTENER) ? LISTENER : JOINER, ARRIVAL_CLOSE, 0, NULL, 0);
    for (int ticks = 0; runs(JOINER) || (runs(LISTENER) && count_logged("player 0 joins"));
         ticks++) {
        expect(ticks < MOST_TICKS, "the other peer ends too, unless it still waits for players");
        pair_tick(peers, step_seconds);
    }
}

static void clean_up(void)
{
    pair_free(peers);
    expect(!allocator_bytes(), "all memory has been freed");
}

static void expect_it_to_replay(const char *path)
{
    tw_world *world = pair_new_peer(LISTENER, &options);
    tw_context *tw = tw_world_context(world);

    tw_world_set(world, "game", "stray_at", path == recordings[JOINER] ? "3" : "-1");
    expect(!tw_set_replay_file(tw, path) && !tw_world_start(world) &&
               !tw_world_replay(world, NULL) && tw_step_number(tw) > 3,
           "a recording that was written replays past the desync");
    tw_world_free(world);
}

/* Returns how many there were, once each has been checked and removed. */
static size_t take_recordings(void)
{
    const size_t announced = count_logged("has this peer's recording");
    size_t count = 0;
    size_t entries = 0;

    for (enum side side = LISTENER; side < SIDES; side++) {
        if (!access(recordings[side], F_OK)) {
            expect_it_to_replay(recordings[side]);
            count += !unlink(recordings[side]);
        }
    }

    DIR *folder = opendir(".");
    while (folder && readdir(folder))
        entries++;
    expect(folder && !closedir(folder) && entries == 2, "no other file is left");
    expect(count == announced, "the log names just the recordings that were written");
    return count;
}

static bool has_named_the_desync(void)
{
    return count_logged("desync at step 3, between the listener and player 1; "
                        "what differs: the state of plugin game") == SIDES;
}

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_end)
{
    const bool for_good = _i;
    size_t number = for_good % STRIDE;

    for (bool refused = true; refused;) {
        number += STRIDE;
        snprintf(trial, sizeof trial, "refusing allocation %zu%s", number,
                 for_good ? " and all after it" : "");
        prepare("5", true);
        allocator_refuse(number, for_good);
        play();
        refused = allocator_has_refused();
        allocator_refuse(0, false);

        const bool has_ended_as_usual = has_named_the_desync();
        expect(!count_logged("malformed") &&
                   count_logged("desync at step") == count_logged("desync at step 3,"),
               "no peer is wrongly blamed");
        expect(for_good || count_logged("admitted") ||
                   !strstr(tw_error(tw_world_context(peers[LISTENER])), "for a packet"),
               "a snapshot that cannot be sent does not end the listener");
        clean_up();
        if (take_recordings() != SIDES || !has_ended_as_usual)
            expect(refused && count_logged("memory"), "the error speaks of memory");
    }
    ck_assert_uint_gt(number, 100);
}
END_TEST

START_TEST(each_failed_write_of_a_recording_is_reported_beside_the_desync)
{
    size_t losses = 0;

    for (long number = 1; number == 1 || writes_until_failure <= 0; number++) {
        snprintf(trial, sizeof trial, "failing write %ld", number);
        prepare("5", true);
        writes_until_failure = number;
        play();
        expect(has_named_the_desync(), "both peers name the desync");
        clean_up();

        const size_t lost = count_logged(".twr: cannot write: No space left on device");
        expect(lost <= 1 && take_recordings() == SIDES - lost, "a recording is whole or reported");
        losses += lost;
    }
    writes_until_failure = 0;
    ck_assert_uint_ge(losses, 6); /* each peer writes, syncs and renames */
}
END_TEST

/* Ticks this short leave most of them with no packet due, and the joiner's last may be one. */
START_TEST(the_listener_ends_without_a_goodbye_whenever_the_match_stops)
{
    for (int stop_at = 1; stop_at < 20; stop_at++) {
        snprintf(trial, sizeof trial, "%d", stop_at);
        prepare(trial, false);
        tw_world_set(peers[LISTENER], "net", "timeout", "3600");
        tw_world_set(peers[JOINER], "net", "max_rollback", "0");
        tw_world_set(peers[JOINER], "net", "input_delay", "4");
        play_together(step_seconds / 8);
        for (int ticks = 0; ticks < 120; ticks++)
            pair_tick(peers, step_seconds);
        expect(count_logged("the match has ended") == SIDES, "both peers finish");
        clean_up();
    }
}
END_TEST

static void enter_folder(void)
{
    ck_assert(!chdir(test_path(".")));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("net faults");
    TCase *tests = tcase_create("faults");

    tcase_add_checked_fixture(tests, enter_folder, NULL);
    tcase_add_loop_test(tests, each_refused_allocation_gives_an_error_or_the_usual_end, 0, 2);
    tcase_add_test(tests, each_failed_write_of_a_recording_is_reported_beside_the_desync);
    tcase_add_test(tests, the_listener_ends_without_a_goodbye_whenever_the_match_stops);
    suite_add_tcase(suite, tests);
    return suite;
}
