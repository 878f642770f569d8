#include "run/watch.h"

#include "base/text.h"
#include "plugin/library.h"
#include "run/open.h"
#include "run/reloading.h"

static const double seconds_between_looks = 0.05;

static bool add_file(struct watch *watch, tw_world *world, const char *path,
                     struct file_stamp loaded)
{
    const char *kept = text_intern(&world->authors.texts, path);

    return kept && array_push(&watch->files, (struct watched_file){kept, loaded, loaded});
}

static bool list_files(struct watch *watch, tw_world *world)
{
    const struct opening *opening = opening_of(world);
    bool listed = !opening || add_file(watch, world, opening->request.path, opening->stamp);

    for (size_t i = 0; listed && i < world->plugins->list.count; i++) {
        const struct library *library = world->plugins->list.items[i]->code.library;

        listed = !library || add_file(watch, world, library->full_path, library->stamp);
    }
    return listed;
}

static bool is_untried(const struct watched_file *file)
{
    return file_stamp_exists(file->seen) && !file_stamp_equal(file->seen, file->tried);
}

/* Whether some file is new, and none is still changing. */
static bool look(struct watch *watch)
{
    bool any_untried = false;
    bool all_settled = true;

    for (size_t i = 0; i < watch->files.count; i++) {
        struct watched_file *file = &watch->files.items[i];
        const struct file_stamp now = file_stamp_of(file->path);

        all_settled &= file_stamp_equal(now, file->seen);
        file->seen = now;
        any_untried |= is_untried(file);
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
        calls_fail(&world->lane.calls, TW_NO_MEMORY, "out of memory");
        return;
    }
    if (!look(watch))
        return;
    reload(watch, world);
    for (size_t i = 0; i < watch->files.count; i++)
        watch->files.items[i].tried = watch->files.items[i].seen;
}

void watch_free(struct watch *watch)
{
    array_free(&watch->files);
}
