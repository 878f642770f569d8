#include "plugin/library.h"

#include "base/float_mode.h"
#include "base/text.h"
#include "io/file.h"
#include "io/path.h"
#include "plugin/elf_file.h"
#include "plugin/keeping.h"
#include "plugin/origin.h"
#include "plugin/own_names.h"
#include "plugin/residence.h"
#include "reflect/layout.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENTRY_NAME "tickwell_plugin"
#define LARGEST_FILE ((size_t)INT32_MAX)

static char *from_the_root(const char *path)
{
    char working[PATH_MAX];

    return path[0] != '/' && getcwd(working, sizeof working) ? path_join(working, path)
                                                             : text_copy(path);
}

/* A pipe or a device would block the read or never end it. */
static tw_status check_kind(const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_set(error, TW_BAD_INPUT, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, TW_BAD_INPUT, "it is %s, not a shared object",
                         S_ISDIR(status.st_mode) ? "a folder" : "a special file");
    return TW_OK;
}

/* $ORIGIN is the folder that the path leads to, even where the file itself is a link. */
static tw_status copy_privately(struct library *library, byte_array *bytes, struct error *error)
{
    char real_folder[PATH_MAX];
    char *folder = path_folder(library->full_path);
    const char *origin = folder && realpath(folder, real_folder) ? real_folder : folder;
    char *original = origin ? path_join(origin, path_name(library->full_path)) : NULL;

    own_names_weaken_unique(bytes);

    const tw_status status =
        original && origin_write_out(bytes, origin)
            ? private_copy_make(&library->copy, original, bytes, keeping_wanted().files, error)
            : error_no_memory(error);
    memory_free(folder);
    memory_free(original);
    return status;
}

/* Makes a private copy if one is asked for, or if the file would not run rightly without. */
static tw_status copy_if_needed(struct library *library, byte_array *bytes, bool privately,
                                enum residence residence, struct error *error)
{
    const char *taken = own_names_protect(bytes);
    struct error why;

    if (privately)
        return copy_privately(library, bytes, error);
    if (residence == OLD_BUILD_RESIDENT)
        error_set(&why, TW_OK, "an earlier build is still loaded");
    else if (taken)
        error_set(&why, TW_OK,
                  "its \"%.300s\" is neither static nor hidden, and the process has "
                  "another of that name",
                  taken);
    else
        return TW_OK;
    if (copy_privately(library, bytes, error))
        return error_prefix(error, "%s, so it must run from a copy, but ", why.message);
    return TW_OK;
}

/* Whether the file is sound and needs no copy. Most of a file is debugging information, which this
 * does not read. A file that is watched must not come here, as cutting it short would be fatal. */
static bool can_run_in_place(const struct library *library)
{
    const size_t size = (size_t)library->stamp.size;
    const int descriptor = open(library->full_path, O_RDONLY | O_CLOEXEC);
    char *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const byte_array bytes = {.items = start, .count = size};
    struct error ignored;

    if (descriptor >= 0)
        close(descriptor);
    if (start == MAP_FAILED)
        return false;

    const bool can_run = size <= LARGEST_FILE &&
                         file_stamp_equal(library->stamp, file_stamp_of(library->full_path)) &&
                         elf_check(&bytes, &ignored) == TW_OK && own_names_are_free(&bytes);
    munmap(start, size);
    return can_run;
}

static tw_status check_file(struct library *library, bool privately, struct error *error)
{
    byte_array bytes = {0};

    library->stamp = file_stamp_of(library->full_path);
    if (check_kind(library->full_path, error))
        return error->status;

    const enum residence residence = privately ? NOT_RESIDENT : residence_of(library->full_path);
    if (residence == RESIDENT ||
        (!privately && residence == NOT_RESIDENT && can_run_in_place(library)))
        return TW_OK;
    if (file_read(library->full_path, LARGEST_FILE, &bytes, error))
        return error->status;

    tw_status status = elf_check(&bytes, error);
    if (status == TW_OK && !file_stamp_equal(library->stamp, file_stamp_of(library->full_path)))
        status = error_set(error, TW_BAD_INPUT, "it is still being written");
    if (status == TW_OK)
        status = copy_if_needed(library, &bytes, privately, residence, error);
    array_free(&bytes);
    return status;
}

static tw_status explain_dlopen(const char *opened, struct error *error)
{
    const char *reason = dlerror();
    const size_t length = strlen(opened);

    if (!reason)
        reason = "the dynamic loader refused it";
    if (strncmp(reason, opened, length) == 0 && strncmp(reason + length, ": ", 2) == 0)
        reason += length + 2;
    error_set(error, TW_BAD_INPUT, "%s", reason);
    if (strstr(reason, "symbol: tw_") || strstr(reason, "TICKWELL_"))
        error_append(error, "; it may need a newer SDK than this Tickwell's %d.%d",
                     TW_VERSION_MAJOR, TW_VERSION_MINOR);
    else if (strstr(reason, "undefined symbol"))
        error_append(error, "; define it, or link the plugin with the library that does");
    return TW_BAD_INPUT;
}

static int measure_if_own(struct dl_phdr_info *object, size_t size, void *data)
{
    struct library *library = data;

    (void)size;
    if (object->dlpi_addr != library->mapped.start)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD)
            library->mapped.end = larger(library->mapped.end, start + segment->p_memsz);
        /* Linked with -z norelro, it has them among its variables. */
        if (segment->p_type == PT_GNU_RELRO ||
            (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && !library->constants.end))
            library->constants = (struct address_range){start, start + segment->p_filesz};
    }
    return 1;
}

static void measure(struct library *library)
{
    struct link_map *map = NULL;

    if (dlinfo(library->handle, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return;
    library->mapped.start = map->l_addr;
    dl_iterate_phdr(measure_if_own, library);
}

bool library_contains(const struct library *library, uintptr_t address)
{
    return address >= library->mapped.start && address < library->mapped.end;
}

/* It reads across the constants' bounds, where a sanitizer puts its red zones. */
__attribute__((no_sanitize("address"))) const tw_type *
library_next_type(const struct library *library, const tw_type *previous)
{
    const uintptr_t start =
        previous ? (uintptr_t)previous + previous->size : library->constants.start;

    for (uintptr_t at = round_up(start, _Alignof(tw_type));
         at + FIRST_TYPE_SIZE <= library->constants.end; at += _Alignof(tw_type)) {
        const tw_type *found = (const tw_type *)at; /* NOLINT(performance-no-int-to-ptr) */
        const uintptr_t fields = (uintptr_t)found->fields;

        if (found->size >= FIRST_TYPE_SIZE && found->size <= sizeof *found && found->alignment &&
            !(found->alignment & (found->alignment - 1)) && found->bytes % found->alignment == 0 &&
            found->field_count <= found->bytes &&
            library_contains(library, (uintptr_t)found->name) &&
            (found->field_count
                 ? library_contains(library, fields) &&
                       library_contains(library, fields + found->field_count * sizeof(tw_field) - 1)
                 : !fields))
            return found;
    }
    return NULL;
}

bool library_declares(const struct library *library, const tw_type *layout)
{
    struct error difference;

    for (const tw_type *found = NULL; (found = library_next_type(library, found));) {
        if (found->bytes == layout->bytes && strcmp(found->name, layout->name) == 0 &&
            layout_equal(found, layout, &difference))
            return true;
    }
    return false;
}

static bool is_whole_descriptor(const tw_plugin_desc *entry)
{
    void *found = NULL;
    Dl_info info;

    if (!dladdr1(entry, &info, &found, RTLD_DL_SYMENT) || !found)
        return false;

    const ElfW(Sym) *symbol = found;
    return symbol->st_size >= SIZE_THROUGH(tw_plugin_desc, needs) && symbol->st_size >= entry->size;
}

static tw_status load(struct library *library, struct error *error)
{
    const char *opened = *library->copy.path ? library->copy.path : library->full_path;
    const femode_t mode = float_mode_get();

    library->handle =
        dlopen(opened, RTLD_NOW | RTLD_LOCAL | (keeping_wanted().code ? RTLD_NODELETE : 0));
    float_mode_restore(&mode);
    if (!library->handle)
        return explain_dlopen(opened, error);
    measure(library);
    /* dlsym also searches the libraries that this one needs, which may be plugins themselves. */
    library->entry = dlsym(library->handle, ENTRY_NAME);
    if (!library->entry || !library_contains(library, (uintptr_t)library->entry))
        return error_set(error, TW_BAD_INPUT,
                         "it has no plugin entry \"" ENTRY_NAME "\"; define one with TW_PLUGIN");
    if (!is_whole_descriptor(library->entry))
        return error_set(error, TW_BAD_INPUT,
                         "its \"" ENTRY_NAME "\" is not a plugin entry; define it with TW_PLUGIN");
    return TW_OK;
}

struct library *library_open(const char *path, const char *full_path, bool privately,
                             struct error *error)
{
    struct library *library = memory_zeroed(1, sizeof *library);

    if (library) {
        library->path = text_copy(path);
        library->full_path = from_the_root(full_path ? full_path : path);
    }
    if (!library || !library->path || !library->full_path)
        error_no_memory(error);
    else if (check_file(library, privately, error) == TW_OK && load(library, error) == TW_OK)
        return library;
    error_prefix(error, "%s: ", path);
    library_close(library);
    return NULL;
}

void library_close(struct library *library)
{
    if (!library)
        return;
    if (library->handle) {
        const femode_t mode = float_mode_get();

        dlclose(library->handle);
        float_mode_restore(&mode);
    }
    temporary_folder_remove(&library->copy.folder);
    memory_free(library->path);
    memory_free(library->full_path);
    memory_free(library);
}
