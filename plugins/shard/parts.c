#include "parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TOKEN_DIGITS = 16 };

struct head {
    uint64_t size, hash;
};

static bool fail_part(const struct part *part, const char *verb)
{
    return run_fail(part->run, "cannot %s %s: %s", verb, part->path, strerror(errno));
}

static bool name_part(struct part *part, struct run *run, struct part_name name)
{
    *part = (struct part){.run = run, .seed = name.token + ((uint64_t)name.number << 32)};
    return snprintf(part->path, sizeof part->path, "%s.parts/%016" PRIx64 ".%u", name.save,
                    name.token, name.number) < (int)sizeof part->path ||
           run_fail(run, "the path %s is too long", name.save);
}

/* Opens the folder that a part is in, which with `makes` is made if need be. */
static int open_folder(struct part *part, bool makes)
{
    char *slash = strrchr(part->path, '/');

    *slash = '\0';

    const int folder = makes && mkdir(part->path, 0777) && errno != EEXIST
                           ? -1
                           : open(part->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *slash = '/';
    return folder;
}

bool part_create(struct part *part, struct run *run, struct part_name name)
{
    if (!name_part(part, run, name))
        return false;

    const int folder = open_folder(part, true);
    if (folder < 0)
        return fail_part(part, "write");
    close(folder);
    part->file = fopen(part->path, "wxe");
    return part->file || fail_part(part, "write");
}

void part_write(struct part *part, const byte_list *chunk)
{
    const struct head head = {chunk->count,
                              XXH3_64bits_withSeed(chunk->items, chunk->count, part->seed++)};

    if (fwrite(&head, sizeof head, 1, part->file) != 1 ||
        (chunk->count && fwrite(chunk->items, chunk->count, 1, part->file) != 1))
        fail_part(part, "write");
}

void part_finish(struct part *part)
{
    const int folder = open_folder(part, false);

    part_write(part, &(byte_list){0});
    if (fflush(part->file) || fsync(fileno(part->file)))
        fail_part(part, "write");
    if (fclose(part->file))
        fail_part(part, "write");
    if (part->run->failed)
        unlink(part->path);
    if (folder >= 0) {
        fsync(folder); /* which some file systems cannot do */
        close(folder);
    }
}

bool part_open(struct part *part, struct run *run, struct part_name name)
{
    if (!name_part(part, run, name))
        return false;
    part->file = fopen(part->path, "re");
    return part->file ||
           run_fail(run, "cannot read %s: %s; a save is its file and the folder %s.parts",
                    part->path, strerror(errno), name.save);
}

static bool refuse_part(const struct part *part)
{
    return ferror(part->file) ? fail_part(part, "read")
                              : run_fail(part->run, "%s is damaged or cut short", part->path);
}

bool part_read(struct part *part, byte_list *chunk)
{
    const uint64_t seed = part->seed++;
    struct head head;
    struct stat file;

    if (part->run->failed)
        return false;
    if (fread(&head, sizeof head, 1, part->file) != 1 || fstat(fileno(part->file), &file) ||
        head.size > (uint64_t)file.st_size)
        return refuse_part(part);
    if (!head.size)
        return head.hash == XXH3_64bits_withSeed(NULL, 0, seed) ? false : refuse_part(part);
    if (!chunk)
        return !fseeko(part->file, (off_t)head.size, SEEK_CUR) || fail_part(part, "read");
    chunk->count = 0;
    if (!list_reserve(part->run, chunk, head.size))
        return false;
    chunk->count = fread(chunk->items, 1, head.size, part->file);
    return (chunk->count == head.size &&
            XXH3_64bits_withSeed(chunk->items, chunk->count, seed) == head.hash) ||
           refuse_part(part);
}

void part_close(struct part *part)
{
    fclose(part->file);
}

bool parts_are_visible(struct run *run, struct part_name last)
{
    struct part part;

    for (struct part_name name = {last.save, last.token, 0}; name.number <= last.number;
         name.number++) {
        if (!name_part(&part, run, name) || access(part.path, R_OK))
            return run_fail(run, "rank 0 cannot see %s; save to a folder that all ranks share",
                            part.path);
    }
    return true;
}

static bool is_a_part(const char *name)
{
    return strspn(name, "0123456789abcdef") == TOKEN_DIGITS && name[TOKEN_DIGITS] == '.' &&
           name[TOKEN_DIGITS + 1] &&
           !name[TOKEN_DIGITS + 1 + strspn(name + TOKEN_DIGITS + 1, "0123456789")];
}

void parts_remove_others(struct part_name name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s.parts", name.save);

    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (is_a_part(entry->d_name) && strtoull(entry->d_name, NULL, 16) != name.token)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}
