#include "plugin/residence.h"

#include "io/file_stamp.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIELDS_BEFORE_INODE = 3, LINE_SIZE = PATH_MAX + 256 };

/* `rest` is a line of the maps after its addresses. A loaded file keeps its inode's number from
 * being used again. Some overlay file systems show another number here, so the path counts too; it
 * ends in "(deleted)" once the file is replaced. */
static bool names_file(char *rest, const char *path)
{
    char real[PATH_MAX];

    for (int i = 0; i < FIELDS_BEFORE_INODE; i++) {
        rest += strspn(rest, " ");
        rest += strcspn(rest, " ");
    }
    if (strtoumax(rest, &rest, 10) == file_stamp_of(path).inode)
        return true;
    rest[strcspn(rest, "\n")] = '\0';
    return realpath(path, real) && strcmp(rest + strspn(rest, " "), real) == 0;
}

static bool is_mapped_from(uintptr_t address, const char *path)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[LINE_SIZE];
    bool same = false;

    if (!maps)
        return false;
    while (fgets(line, sizeof line, maps)) {
        char *rest = NULL;

        if (strtoumax(line, &rest, 16) <= address && *rest == '-' &&
            address < strtoumax(rest + 1, &rest, 16)) {
            same = names_file(rest, path);
            break;
        }
    }
    (void)fclose(maps);
    return same;
}

enum residence residence_of(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
    struct link_map *map = NULL;

    if (!handle)
        return NOT_RESIDENT;

    const bool same = dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 &&
                      is_mapped_from((uintptr_t)map->l_ld, path);
    dlclose(handle);
    return same ? RESIDENT : OLD_BUILD_RESIDENT;
}
