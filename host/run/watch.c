#include "run/watch.h"

#include "base/text.h"
#include "plugin/library.h"
#include "run/open.h"
#include "run/reloading.h"
#include "scene/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const double seconds_between_looks = 0.05;
static const double seconds_of_patience = 2; /* with a file that is still, but seems unfinished */

/* A file that is listed for the first time counts as new if it differs from `loaded`. */
static struct watched_file *list_file(struct watch *watch, tw_world *world, const char *path,
                                      struct file_stamp loaded)
{
    const char *kept = text_intern(&world->authors.texts, path);
    const struct watched_file file = {.path = kept, .seen = loaded, .tried = loaded};
    size_t at = 0;

    while (at < watch->files.count && watch->files.items[at].path != kept)
        at++;
    if (!kept || (at == watch->files.count && !array_push(&watch->files, file)))
        return NULL;
    watch->files.items[at].is_listed = true;
    return &watch->files.items[at];
}

static bool list_opening(struct watch *watch, tw_world *world, const struct opening *opening)
{
    struct watched_file *file = list_file(watch, world, opening->request.path, opening->stamp);

    if (file)
        file->is_world_file = true;
    for (size_t i = 0; file && i < opening->awaited.count; i++) {
        const char *path = reloading_awaited_path(world, &opening->awaited.items[i]);

        if (path)
            file = list_file(watch, world, path, opening->awaited.items[i].stamp);
    }
    return file != NULL;
}

/* Plugins and scenes come and go, so this is done for each look. */
static bool list_files(struct watch *watch, tw_world *world)
{
    const struct opening *opening = opening_of(world);
    const struct scene_file *scene = NULL;

    for (size_t i = 0; i < watch->files.count; i++)
        watch->files.items[i].is_listed = false;

    bool listed = !opening || list_opening(watch, world, opening);
    for (size_t i = 0; listed && i < plugins_count(world); i++) {
        const struct library *library = plugins_at(world, i)->library;

        listed = !library || list_file(watch, world, library->full_path, library->stamp);
    }
    for (size_t at = 0; listed && (scene = scene_files_next(world, &at));) {
        struct watched_file *file = list_file(watch, world, scene->path, scene->stamp);

        listed = file != NULL;
        if (file)
            file->is_scene = true;
    }
    for (size_t i = watch->files.count; i-- > 0;) {
        if (!watch->files.items[i].is_listed)
            array_remove(&watch->files, i);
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

/* A linker creates its output, and then thinks for a while before it writes. The first half of a
 * world's file is a good file that unloads plugins, so there no patience with a writer runs out. */
static bool seems_unfinished(const struct watched_file *file, double now)
{
    if (now - file->seen_since < seconds_of_patience)
        return !file->seen.size || has_writer(file->path);
    return file->is_world_file && has_writer(file->path);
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
 * simply broken, it must not hold the others up. Returns whether anything was reloaded. */
static bool reload_code(const struct watch *watch, tw_world *world)
{
    struct offer offer = {.watch = watch, .takes_refused = true};
    const struct reload_filter filter = {accepts, &offer};
    struct error error;
    struct error second_error;
    bool found = false;

    if (reloading_try(world, NULL, &filter, &found, &error) == TW_OK)
        return found;
    offer.takes_refused = false;
    if (offer.has_refused && !world_status(world)) {
        if (reloading_try(world, NULL, &filter, &found, &second_error) == TW_OK && found)
            return true;
        if (world_status(world))
            error = second_error;
    }
    reloading_refuse(world, &error);
    return false;
}

static bool has_new_code(const struct watch *watch)
{
    for (size_t i = 0; i < watch->files.count; i++) {
        if (!watch->files.items[i].is_scene && is_untried(&watch->files.items[i]))
            return true;
    }
    return false;
}

/* A scene that was refused may have been waiting for a new component or field. */
static void reload(const struct watch *watch, tw_world *world)
{
    struct offer offer = {.watch = watch,
                          .takes_refused = has_new_code(watch) && reload_code(watch, world)};

    (void)reloading_edit_scenes(world, &(struct reload_filter){accepts, &offer}, &(bool){false});
}

void watch_poll(struct watch *watch, tw_world *world, double now)
{
    if (now < watch->next_look || world_status(world))
        return;
    watch->next_look = now + seconds_between_looks;
    if (!list_files(watch, world)) {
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
