#include "run/watch.h"

#include "base/text.h"
#include "plugin/library.h"
#include "run/open.h"
#include "run/reloading.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const double seconds_between_looks = 0.05;
static const double seconds_of_patience = 2; /* with a file that is still, but seems unfinished */

static bool add_file(struct watch *watch, tw_world *world, const char *path,
                     struct file_stamp loaded)
{
    const char *kept = text_intern(&world->authors.texts, path);

    return kept && array_push(&watch->files,
                              (struct watched_file){.path = kept, .seen = loaded, .tried = loaded});
}

static bool list_files(struct watch *watch, tw_world *world)
{
    const struct opening *opening = opening_of(world);
    bool listed = !opening || add_file(watch, world, opening->request.path, opening->stamp);

    for (size_t i = 0; listed && i < plugins_count(world); i++) {
        const struct library *library = plugins_at(world, i)->library;

        listed = !library || add_file(watch, world, library->full_path, library->stamp);
    }
    return listed;
}

static bool is_untried(const struct watched_file *file)
{
    return file_stamp_exists(file->seen) && !file_stamp_equal(file->seen, file->tried);
}

/* The kernel grants no read lease on a file that is open for writing. Should a writer come while we
 * hold one, we are sent a signal: SIGURG, which is ignored by default, in place of SIGIO. */
static bool has_writer(const char *path)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (file < 0)
        return false;

    const bool refused = fcntl(file, F_SETSIG, SIGURG) == 0 &&
                         fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(file);
    return refused;
}

/* A linker creates its output, and then thinks for a while before it writes. */
static bool seems_unfinished(const struct watched_file *file, double now)
{
    return now - file->seen_since < seconds_of_patience &&
           (!file->seen.size || has_writer(file->path));
}

/* Whether some file is new, and none is still changing. */
static bool look(struct watch *watch, double now)
{
    bool any_untried = false;
    bool all_settled = true;

    for (size_t i = 0; i < watch->files.count; i++) {
        struct watched_file *file = &watch->files.items[i];
        const struct file_stamp stamp = file_stamp_of(file->path);

        if (!file_stamp_equal(stamp, file->seen)) {
            file->seen = stamp;
            file->seen_since = now;
            all_settled = false;
        } else if (is_untried(file)) {
            any_untried = true;
            all_settled &= !seems_unfinished(file, now);
        }
    }
    return any_untried && all_settled;
}

/* What a reload was offered: files that are new, and those that an earlier one refused. */
struct offer {
    const struct watch *watch;
    bool takes_refused;
    bool has_refused;
};

static bool accepts(void *data, const char *path)
{
    struct offer *offer = data;

    for (size_t i = 0; i < offer->watch->files.count; i++) {
        const struct watched_file *file = &offer->watch->files.items[i];
        if (strcmp(file->path, path) == 0 && is_untried(file))
            return true;
    }
    offer->has_refused = true;
    return offer->takes_refused;
}

/* A refused file may have been waiting for this one, as when plugins share a header. If it is
 * simply broken, it must not hold the others up. */
static void reload(const struct watch *watch, tw_world *world)
{
    struct offer offer = {.watch = watch, .takes_refused = true};
    const struct reload_filter filter = {accepts, &offer};
    struct error error;
    struct error second_error;
    bool found = false;

    if (reloading_try(world, NULL, &filter, &found, &error) == TW_OK)
        return;
    offer.takes_refused = false;
    if (offer.has_refused && !world_status(world)) {
        if (reloading_try(world, NULL, &filter, &found, &second_error) == TW_OK)
            return;
        if (world_status(world))
            error = second_error;
    }
    reloading_refuse(world, &error);
}

void watch_poll(struct watch *watch, tw_world *world, double now)
{
    if (now < watch->next_look || world_status(world))
        return;
    watch->next_look = now + seconds_between_looks;
    if (!watch->files.count && !list_files(watch, world)) {
        calls_fail(&world->thread.calls, TW_NO_MEMORY, "out of memory");
        return;
    }
    if (!look(watch, now))
        return;
    reload(watch, world);
    for (size_t i = 0; i < watch->files.count; i++)
        watch->files.items[i].tried = watch->files.items[i].seen;
}

void watch_free(struct watch *watch)
{
    array_free(&watch->files);
}
