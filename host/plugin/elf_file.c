#include "plugin/elf_file.h"

#include "plugin/elf_image.h"

#define DAMAGED "it is damaged or still being written: "

/* The linker's name for the header of this library, which a plugin's must agree with. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static tw_status cut_short(const struct elf_image *image, struct error *error)
{
    return error_set(error, TW_BAD_INPUT,
                     "it is cut short: its headers describe more than its %zu bytes",
                     image->file->count);
}

static tw_status check_header(struct elf_image *image, struct error *error)
{
    const ElfW(Ehdr) *header = &image->header;
    const size_t size = image->file->count;

    if (!size)
        return error_set(error, TW_BAD_INPUT, "it is empty, and so not a shared object");
    if (memcmp(image->file->items, ELFMAG, smaller(size, SELFMAG)) != 0)
        return error_set(error, TW_BAD_INPUT, "it is not a shared object");
    if (!elf_read(image, 0, &image->header, sizeof image->header))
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
    if (!elf_holds(image, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))) ||
        !elf_holds(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr))))
        return cut_short(image, error);
    return TW_OK;
}

static tw_status check_segments(struct elf_image *image, struct error *error)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = elf_segment(image, i);

        if (segment.p_filesz && !elf_holds(image, segment.p_offset, segment.p_filesz))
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
static tw_status check_sections(const struct elf_image *image, struct error *error)
{
    const ElfW(Ehdr) *header = &image->header;

    for (size_t i = 1; i < header->e_shnum; i++) {
        const ElfW(Shdr) section = elf_section(image, i);
        const bool is_never_blank =
            (section.sh_flags & SHF_EXECINSTR) || section.sh_type == SHT_DYNSYM ||
            section.sh_type == SHT_GNU_HASH || section.sh_type == SHT_GNU_verneed ||
            section.sh_type == SHT_RELA || i == header->e_shstrndx;

        if (section.sh_type == SHT_NOBITS)
            continue;
        if (!elf_holds(image, section.sh_offset, section.sh_size))
            return error_set(error, TW_BAD_INPUT, DAMAGED "section %zu lies outside it", i);
        if (section.sh_type == SHT_NULL ||
            (is_never_blank && is_blank(image->file->items + section.sh_offset, section.sh_size)))
            return error_set(error, TW_BAD_INPUT, DAMAGED "section %zu is blank", i);
    }
    return TW_OK;
}

static bool is_mapped(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = elf_segment(image, i);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return true;
    }
    return false;
}

static bool relocations_are_sound(const struct elf_image *image, ElfW(Sxword) table,
                                  ElfW(Sxword) bytes)
{
    const uint64_t size = elf_entry_value(image, bytes);
    uint64_t offset = 0;
    ElfW(Rela) relocation;

    if (size && !elf_locate(image, elf_entry_value(image, table), size, &offset))
        return false;
    for (uint64_t at = 0; at + sizeof relocation <= size; at += sizeof relocation) {
        elf_read(image, offset + at, &relocation, sizeof relocation);
        if (relocation.r_info && !is_mapped(image, relocation.r_offset))
            return false;
    }
    return true;
}

static tw_status check_dynamic(const struct elf_image *image, struct error *error)
{
    const uint64_t symbols = elf_entry_value(image, DT_SYMTAB);
    const uint64_t text_size = elf_entry_value(image, DT_STRSZ);
    uint64_t text = 0;
    ElfW(Dyn) entry;

    if (!symbols || !is_mapped(image, symbols) || !text_size ||
        !elf_locate(image, elf_entry_value(image, DT_STRTAB), text_size, &text) ||
        image->file->items[text + text_size - 1])
        return error_set(error, TW_BAD_INPUT, DAMAGED "its symbols are missing");
    if (!relocations_are_sound(image, DT_RELA, DT_RELASZ) ||
        (elf_entry_value(image, DT_PLTREL) == DT_RELA &&
         !relocations_are_sound(image, DT_JMPREL, DT_PLTRELSZ)))
        return error_set(error, TW_BAD_INPUT, DAMAGED "a relocation lies outside it");
    for (size_t i = 0; elf_entry(image, i, &entry); i++) {
        if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH && entry.d_tag != DT_NEEDED)
            continue;
        if (entry.d_un.d_val >= text_size)
            return error_set(error, TW_BAD_INPUT, DAMAGED "a library's name lies outside it");
    }
    return TW_OK;
}

tw_status elf_check(const byte_array *file, struct error *error)
{
    struct elf_image image = {.file = file};

    if (check_header(&image, error) || check_segments(&image, error) ||
        check_sections(&image, error))
        return error->status;
    return check_dynamic(&image, error);
}
