#include "cli/commands.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "cli/template.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LONGEST_NAME = 63, PATH_SIZE = PATH_MAX + NAME_MAX };

struct project {
    char folder[PATH_MAX];
    const char *name;
    const char *kind;
};

static bool has_file(const struct project *project, const struct template_file *file)
{
    return !*file->kind || !strcmp(file->kind, project->kind);
}

/* The project's world cannot have two plugins of one name. */
static enum exit_status check_template(const struct project *project)
{
    char section[LONGEST_NAME + sizeof "[plugin.]"];
    bool exists = false;

    (void)snprintf(section, sizeof section, "[plugin.%s]", project->name);
    for (const struct template_file *file = template_files; file->name; file++) {
        if (strcmp(file->kind, project->kind) != 0)
            continue;
        exists = true;
        if (strcasestr(file->text, section))
            return console_refuse(
                "the %s template uses the bundled plugin \"%s\"; choose another name",
                project->kind, project->name);
    }
    return exists ? STATUS_SUCCESS
                  : console_refuse(
                        "there is no template \"%s\"; the templates are plain, game and model",
                        project->kind);
}

static enum exit_status read_name(struct project *project, const char *operand)
{
    size_t length = strlen(operand);

    while (length > 1 && operand[length - 1] == '/')
        length--;
    if (length >= sizeof project->folder)
        return console_refuse("%.60s...: %s", operand, strerror(ENAMETOOLONG));
    memcpy(project->folder, operand, length);

    const char *slash = strrchr(project->folder, '/');
    const char *name = slash ? slash + 1 : project->folder;
    project->name = name;
    if (!strspn(name, LETTERS) || name[strspn(name, LETTERS "0123456789_-")] ||
        strlen(name) > LONGEST_NAME)
        return console_refuse("\"%s\" cannot name a plugin; use a letter and then letters, digits, "
                              "\"_\" and \"-\", %d at most",
                              name, LONGEST_NAME);
    if (!strcasecmp(name, "host"))
        return console_refuse("\"%s\" is the name of the program itself; choose another", name);
    return STATUS_SUCCESS;
}

static void path_of(const struct project *project, const struct template_file *file,
                    char path[PATH_SIZE])
{
    const char *word = strstr(file->name, TEMPLATE_WORD);

    if (word)
        (void)snprintf(path, PATH_SIZE, "%s/%.*s%s%s", project->folder, (int)(word - file->name),
                       file->name, project->name, word + strlen(TEMPLATE_WORD));
    else
        (void)snprintf(path, PATH_SIZE, "%s/%s", project->folder, file->name);
}

/* Returns zero, or an errno after removing what it made. */
static int write_file(const char *path, const char *text, const char *name)
{
    FILE *stream = fopen(path, "wx");

    if (!stream)
        return errno;
    for (const char *word = strstr(text, TEMPLATE_WORD); word; word = strstr(text, TEMPLATE_WORD)) {
        fprintf(stream, "%.*s%s", (int)(word - text), text, name);
        text = word + strlen(TEMPLATE_WORD);
    }
    fputs(text, stream);

    const bool failed = ferror(stream);
    if (!fclose(stream) && !failed)
        return 0;

    const int failure = errno ? errno : EIO;
    unlink(path);
    return failure;
}

static enum exit_status refuse_path(const char *path, int failure)
{
    if (failure == EEXIST)
        return console_refuse("%s exists already, so nothing was written", path);
    if (failure == ENOSPC || failure == EDQUOT || failure == EFBIG || failure == EIO)
        return console_fail("%s: cannot write: %s", path, strerror(failure));
    return console_refuse("%s: cannot write: %s", path, strerror(failure));
}

/* All of them or none. */
static enum exit_status write_files(const struct project *project)
{
    char path[PATH_SIZE];

    for (size_t count = 0; template_files[count].name; count++) {
        if (!has_file(project, &template_files[count]))
            continue;
        path_of(project, &template_files[count], path);

        const int failure = write_file(path, template_files[count].text, project->name);
        if (!failure)
            continue;

        const enum exit_status status = refuse_path(path, failure);
        while (count--) {
            path_of(project, &template_files[count], path);
            if (has_file(project, &template_files[count]))
                unlink(path);
        }
        return status;
    }
    return STATUS_SUCCESS;
}

enum exit_status command_new(const struct arguments *arguments)
{
    struct project project = {.name = "", .kind = words_last(&arguments->templates, "plain")};
    enum exit_status status = read_name(&project, arguments->operands.items[0]);

    if (status == STATUS_SUCCESS)
        status = check_template(&project);
    if (status != STATUS_SUCCESS)
        return status;
    signals_stop(NULL);

    const bool made_folder = !mkdir(project.folder, 0777);
    if (!made_folder && errno != EEXIST)
        return refuse_path(project.folder, errno);
    status = write_files(&project);
    if (status == STATUS_SUCCESS) {
        printf("Wrote the plugin \"%s\". In ", project.name);
        console_print_escaped(stdout, project.folder);
        puts(", \"make check\" tests it and \"make run\" runs it.");
    } else if (made_folder) {
        rmdir(project.folder);
    }
    return status;
}
