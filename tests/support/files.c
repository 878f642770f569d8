#include "support/files.h"

#include "support/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPEN_FOLDERS = 16 };

/* Paths stay on a list so that a test need not free them. */
typedef struct kept_path {
    struct kept_path *next;
    char text[PATH_MAX];
} kept_path;

static char root[PATH_MAX];
static kept_path *paths;

static char *join(const char *folder, const char *name)
{
    kept_path *path = malloc(sizeof *path);

    ck_assert_ptr_nonnull(path);
    path->next = paths;
    paths = path;
    ck_assert_int_lt(snprintf(path->text, sizeof path->text, "%s/%s", folder, name), PATH_MAX);
    return path->text;
}

const char *test_path(const char *name)
{
    static const char *folder;
    static const char *owner;

    /* With CK_FORK=no, one process runs many tests. */
    if (!folder || owner != tcase_name()) {
        folder = mkdtemp(join(root, "XXXXXX"));
        owner = tcase_name();
        ck_assert_ptr_nonnull(folder);
    }
    return join(folder, name);
}

const char *test_write_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");

    ck_assert_msg(file != NULL, "cannot create %s", path);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *test_write_file(const char *name, const char *text)
{
    return test_write_bytes(name, text, strlen(text));
}

char *test_read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat status;

    ck_assert_msg(file != NULL, "cannot open %s", path);
    ck_assert_int_eq(fstat(fileno(file), &status), 0);

    const size_t length = (size_t)status.st_size;
    char *contents = calloc(length + 1, 1);

    ck_assert_ptr_nonnull(contents);
    ck_assert_uint_eq(fread(contents, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
    if (size)
        *size = length;
    return contents;
}

const char *test_copy_plugin(const char *name)
{
    size_t size = 0;
    char *bytes = test_read_file(join(TEST_PLUGIN_DIR, name), &size);
    const char *path = test_write_bytes(name, bytes, size);

    free(bytes);
    return path;
}

bool test_files_open(void)
{
    const char *temporary = getenv("TMPDIR");

    snprintf(root, sizeof root, "%s/tickwell-test-XXXXXX", temporary ? temporary : "/tmp");
    return mkdtemp(root) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void test_files_close(void)
{
    nftw(root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    while (paths) {
        kept_path *next = paths->next;

        free(paths);
        paths = next;
    }
}
