#include "plugin/origin.h"

#include "plugin/elf_image.h"

#include <ctype.h>
#include <unistd.h>

enum { MOST_PADDING = 16 << 20 };

/* The length of the $ORIGIN that the text starts with, or zero. */
static size_t token_length(const char *text, const char *end)
{
    static const char plain[] = "$ORIGIN";
    static const char braced[] = "${ORIGIN}";
    const size_t left = (size_t)(end - text);
    const size_t length = strlen(plain);

    if (left >= strlen(braced) && memcmp(text, braced, strlen(braced)) == 0)
        return strlen(braced);
    if (left <= length || memcmp(text, plain, length) != 0)
        return 0;
    return isalnum((unsigned char)text[length]) || text[length] == '_' ? 0 : length;
}

size_t origin_levels_up(const byte_array *file)
{
    const char *end = file->items + file->count;
    size_t most = 0;

    for (const char *at = file->items; (at = memchr(at, '$', (size_t)(end - at)));) {
        size_t levels = 0;

        if (!token_length(at++, end))
            continue;
        for (; end - at >= 3 && *at && *at != ':'; at++)
            levels += memcmp(at, "/..", 3) == 0;
        most = larger(most, levels);
    }
    return most;
}

static bool append_paths(byte_array *text, const char *paths, const char *folder)
{
    const char *end = paths + strlen(paths) + 1;
    bool appended = true;

    for (const char *at = paths; appended && at < end;) {
        const size_t token = token_length(at, end);

        appended = token ? array_append(text, folder, strlen(folder)) : array_push(text, *at);
        at += larger(token, 1);
    }
    return appended;
}

static void set_entry(byte_array *file, const struct elf_image *image, size_t index, uint64_t value)
{
    const ElfW(Addr) word = value;

    memcpy(file->items + image->dynamic.p_offset + index * sizeof(ElfW(Dyn)) +
               offsetof(ElfW(Dyn), d_un),
           &word, sizeof word);
}

/* Leaves `text` empty, or makes it the file's string table with the new paths at its end. */
static bool rewrite_paths(byte_array *file, const struct elf_image *image, const char *folder,
                          byte_array *text)
{
    const size_t size = elf_entry_value(image, DT_STRSZ);
    uint64_t start = 0;
    ElfW(Dyn) entry;

    elf_locate(image, elf_entry_value(image, DT_STRTAB), size, &start);
    for (size_t i = 0; elf_entry(image, i, &entry); i++) {
        if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH)
            continue;

        const char *paths = file->items + start + entry.d_un.d_val;
        if (!strstr(paths, "ORIGIN"))
            continue;
        if (!text->count && !array_append(text, file->items + start, size))
            return false;
        set_entry(file, image, i, text->count);
        if (!append_paths(text, paths, folder))
            return false;
    }
    return true;
}

/* A segment after all others, for a longer table of segments and then `text_size` bytes. */
static ElfW(Phdr) plan_segment(const struct elf_image *image, size_t text_size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t file_end = round_up(image->file->count, page);
    const size_t size = (image->header.e_phnum + (size_t)1) * sizeof(ElfW(Phdr)) + text_size;
    size_t address = file_end;

    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = elf_segment(image, i);

        if (segment.p_type == PT_LOAD)
            address = larger(address, round_up(segment.p_vaddr + segment.p_memsz, page));
    }
    /* Some code finds the table by adding its offset in the file to the header's address. */
    return (ElfW(Phdr)){.p_type = PT_LOAD,
                        .p_flags = PF_R,
                        .p_offset = address - file_end <= MOST_PADDING ? address : file_end,
                        .p_vaddr = address,
                        .p_paddr = address,
                        .p_filesz = size,
                        .p_memsz = size,
                        .p_align = page};
}

/* Nothing in the file moves, so its debug information still fits. */
static bool add_string_table(byte_array *file, const struct elf_image *image,
                             const byte_array *text)
{
    const ElfW(Phdr) added = plan_segment(image, text->count);
    const size_t table_size = added.p_filesz - text->count;
    ElfW(Ehdr) header = image->header;
    ElfW(Dyn) entry;

    if (!array_extend(file, added.p_offset + added.p_filesz))
        return false;
    for (size_t i = 0; i <= header.e_phnum; i++) {
        ElfW(Phdr) segment = i < header.e_phnum ? elf_segment(image, i) : added;

        if (segment.p_type == PT_PHDR) {
            segment.p_offset = added.p_offset;
            segment.p_vaddr = segment.p_paddr = added.p_vaddr;
            segment.p_filesz = segment.p_memsz = table_size;
        }
        memcpy(file->items + added.p_offset + i * sizeof segment, &segment, sizeof segment);
    }
    memcpy(file->items + added.p_offset + table_size, text->items, text->count);
    for (size_t i = 0; elf_entry(image, i, &entry); i++) {
        if (entry.d_tag == DT_STRTAB)
            set_entry(file, image, i, added.p_vaddr + table_size);
        if (entry.d_tag == DT_STRSZ)
            set_entry(file, image, i, text->count);
    }
    header.e_phoff = added.p_offset;
    header.e_phnum++;
    memcpy(file->items, &header, sizeof header);
    return true;
}

bool origin_write_out(byte_array *file, const char *folder)
{
    const struct elf_image image = elf_image_of(file);
    byte_array text = {0};

    if (strpbrk(folder, ":$"))
        return true;

    const bool written = rewrite_paths(file, &image, folder, &text) &&
                         (!text.count || add_string_table(file, &image, &text));
    array_free(&text);
    return written;
}
