#include "plugin/elf_file.h"

#include <link.h>

#define DAMAGED "it is damaged or still being written: "

/* The linker's name for the header of this library, which a plugin's must agree with. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

struct image {
    const byte_array *file;
    ElfW(Ehdr) header;
    ElfW(Phdr) dynamic;
};

static bool holds(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->file->count && size <= image->file->count - offset;
}

/* By copying, as a damaged file's offsets need not be aligned. False if it lies outside. */
static bool read_at(const struct image *image, uint64_t offset, void *record, size_t size)
{
    memset(record, 0, size);
    if (!holds(image, offset, size))
        return false;
    memcpy(record, image->file->items + offset, size);
    return true;
}

static ElfW(Phdr) segment_at(const struct image *image, size_t index)
{
    ElfW(Phdr) segment;

    read_at(image, image->header.e_phoff + index * sizeof segment, &segment, sizeof segment);
    return segment;
}

static ElfW(Shdr) section_at(const struct image *image, size_t index)
{
    ElfW(Shdr) section;

    read_at(image, image->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static tw_status cut_short(const struct image *image, struct error *error)
{
    return error_set(error, TW_BAD_INPUT,
                     "it is cut short: its headers describe more than its %zu bytes",
                     image->file->count);
}

static tw_status check_header(struct image *image, struct error *error)
{
    const ElfW(Ehdr) *header = &image->header;
    const size_t size = image->file->count;

    if (!size)
        return error_set(error, TW_BAD_INPUT, "it is empty, and so not a shared object");
    if (memcmp(image->file->items, ELFMAG, smaller(size, SELFMAG)) != 0)
        return error_set(error, TW_BAD_INPUT, "it is not a shared object");
    if (!read_at(image, 0, &image->header, sizeof image->header))
        return cut_short(image, error);
    if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] ||
        header->e_machine != __ehdr_start.e_machine)
        return error_set(error, TW_BAD_INPUT, "it was built for another kind of machine");
    if (header->e_type != ET_DYN)
        return error_set(error, TW_BAD_INPUT,
                         "it is not a shared object; link it with -shared -fPIC");
    if (header->e_phentsize != sizeof(ElfW(Phdr)) ||
        (header->e_shnum && header->e_shentsize != sizeof(ElfW(Shdr))))
        return error_set(error, TW_BAD_INPUT, DAMAGED "its header makes no sense");
    if (!holds(image, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))) ||
        !holds(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return cut_short(image, error);
    return TW_OK;
}

static tw_status check_segments(struct image *image, struct error *error)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = segment_at(image, i);

        if (segment.p_filesz && !holds(image, segment.p_offset, segment.p_filesz))
            return cut_short(image, error);
        if (segment.p_type == PT_DYNAMIC)
            image->dynamic = segment;
    }
    if (!image->dynamic.p_filesz)
        return error_set(error, TW_BAD_INPUT, DAMAGED "it has no dynamic section");
    return TW_OK;
}

static bool is_blank(const char *bytes, size_t size)
{
    return size && !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* A linker sizes the file first and fills it in later, so an unfinished one has holes. */
static tw_status check_sections(const struct image *image, struct error *error)
{
    const ElfW(Ehdr) *header = &image->header;

    for (size_t i = 1; i < header->e_shnum; i++) {
        const ElfW(Shdr) section = section_at(image, i);
        const bool is_never_blank =
            (section.sh_flags & SHF_EXECINSTR) || section.sh_type == SHT_DYNSYM ||
            section.sh_type == SHT_GNU_HASH || section.sh_type == SHT_GNU_verneed ||
            section.sh_type == SHT_RELA || i == header->e_shstrndx;

        if (section.sh_type == SHT_NOBITS)
            continue;
        if (!holds(image, section.sh_offset, section.sh_size))
            return error_set(error, TW_BAD_INPUT, DAMAGED "section %zu lies outside it", i);
        if (section.sh_type == SHT_NULL ||
            (is_never_blank && is_blank(image->file->items + section.sh_offset, section.sh_size)))
            return error_set(error, TW_BAD_INPUT, DAMAGED "section %zu is blank", i);
    }
    return TW_OK;
}

/* Finds where `size` bytes at an address are in the file. False if they are not loaded from it. */
static bool locate(const struct image *image, uint64_t address, uint64_t size, uint64_t *offset)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = segment_at(image, i);
        const uint64_t within = address - segment.p_vaddr;

        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && within <= segment.p_filesz &&
            size <= segment.p_filesz - within) {
            *offset = segment.p_offset + within;
            return true;
        }
    }
    return false;
}

/* False past the last. */
static bool entry_at(const struct image *image, size_t index, ElfW(Dyn) * entry)
{
    return index < image->dynamic.p_filesz / sizeof *entry &&
           read_at(image, image->dynamic.p_offset + index * sizeof *entry, entry, sizeof *entry) &&
           entry->d_tag != DT_NULL;
}

/* Zero if there is no such entry. */
static uint64_t entry_value(const struct image *image, ElfW(Sxword) tag)
{
    ElfW(Dyn) entry;

    for (size_t i = 0; entry_at(image, i, &entry); i++) {
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

static bool is_mapped(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = segment_at(image, i);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return true;
    }
    return false;
}

static bool relocations_are_sound(const struct image *image, ElfW(Sxword) table, ElfW(Sxword) bytes)
{
    const uint64_t size = entry_value(image, bytes);
    uint64_t offset = 0;
    ElfW(Rela) relocation;

    if (size && !locate(image, entry_value(image, table), size, &offset))
        return false;
    for (uint64_t at = 0; at + sizeof relocation <= size; at += sizeof relocation) {
        read_at(image, offset + at, &relocation, sizeof relocation);
        if (relocation.r_info && !is_mapped(image, relocation.r_offset))
            return false;
    }
    return true;
}

static void note_origin(const char *paths, struct elf_facts *facts)
{
    size_t levels = 0;

    if (!strstr(paths, "$ORIGIN") && !strstr(paths, "${ORIGIN}"))
        return;
    facts->uses_origin = true;
    for (const char *at = paths; *at; at++) {
        levels = *at == ':' ? 0 : levels + (strncmp(at, "/..", 3) == 0);
        facts->levels_up = larger(facts->levels_up, levels);
    }
}

static tw_status check_dynamic(const struct image *image, struct elf_facts *facts,
                               struct error *error)
{
    const uint64_t symbols = entry_value(image, DT_SYMTAB);
    const uint64_t text_size = entry_value(image, DT_STRSZ);
    uint64_t text = 0;
    ElfW(Dyn) entry;

    if (!symbols || !is_mapped(image, symbols) || !text_size ||
        !locate(image, entry_value(image, DT_STRTAB), text_size, &text) ||
        image->file->items[text + text_size - 1])
        return error_set(error, TW_BAD_INPUT, DAMAGED "its symbols are missing");
    if (!relocations_are_sound(image, DT_RELA, DT_RELASZ) ||
        (entry_value(image, DT_PLTREL) == DT_RELA &&
         !relocations_are_sound(image, DT_JMPREL, DT_PLTRELSZ)))
        return error_set(error, TW_BAD_INPUT, DAMAGED "a relocation lies outside it");
    for (size_t i = 0; entry_at(image, i, &entry); i++) {
        if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH && entry.d_tag != DT_NEEDED)
            continue;
        if (entry.d_un.d_val >= text_size)
            return error_set(error, TW_BAD_INPUT, DAMAGED "a library's name lies outside it");
        note_origin(image->file->items + text + entry.d_un.d_val, facts);
    }
    return TW_OK;
}

tw_status elf_check(const byte_array *file, struct elf_facts *facts, struct error *error)
{
    struct image image = {.file = file};

    *facts = (struct elf_facts){0};
    if (check_header(&image, error) || check_segments(&image, error) ||
        check_sections(&image, error))
        return error->status;
    return check_dynamic(&image, facts, error);
}

static void weaken_table(byte_array *file, const ElfW(Shdr) * table)
{
    for (uint64_t at = 0; at + sizeof(ElfW(Sym)) <= table->sh_size; at += sizeof(ElfW(Sym))) {
        unsigned char *info =
            (unsigned char *)file->items + table->sh_offset + at + offsetof(ElfW(Sym), st_info);

        /* The byte has the same form in both classes of file. */
        if (ELF32_ST_BIND(*info) == STB_GNU_UNIQUE)
            *info = (unsigned char)ELF32_ST_INFO(STB_WEAK, ELF32_ST_TYPE(*info));
    }
}

void elf_weaken_unique_symbols(byte_array *file)
{
    struct image image = {.file = file};

    read_at(&image, 0, &image.header, sizeof image.header);
    for (size_t i = 1; i < image.header.e_shnum; i++) {
        const ElfW(Shdr) section = section_at(&image, i);

        if (section.sh_type == SHT_DYNSYM)
            weaken_table(file, &section);
    }
}
