#include "io/path.h"

#include "base/memory.h"
#include "base/text.h"

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? text_copy_part(path, larger((size_t)(slash - path), 1)) : text_copy(".");
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/' || !folder[0] || !strcmp(folder, "."))
        return text_copy(path);
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return text_format("%s%s%s", folder, *path_name(folder) ? "/" : "", path);
}

char *path_beside(const char *file, const char *path)
{
    char *folder = path_folder(file);
    char *joined = folder ? path_join(folder, path) : NULL;

    memory_free(folder);
    return joined;
}
