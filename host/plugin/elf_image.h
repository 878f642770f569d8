/* Reading the parts of a shared object's file, with every offset checked. */
#pragma once
#include "base/array.h"

#include <link.h>

struct elf_image {
    const byte_array *file;
    ElfW(Ehdr) header;
    ElfW(Phdr) dynamic;
};

static inline bool elf_holds(const struct elf_image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->file->count && size <= image->file->count - offset;
}

/* By copying, as a damaged file's offsets need not be aligned. False if it lies outside. */
static inline bool elf_read(const struct elf_image *image, uint64_t offset, void *record,
                            size_t size)
{
    memset(record, 0, size);
    if (!elf_holds(image, offset, size))
        return false;
    memcpy(record, image->file->items + offset, size);
    return true;
}

static inline ElfW(Phdr) elf_segment(const struct elf_image *image, size_t index)
{
    ElfW(Phdr) segment;

    elf_read(image, image->header.e_phoff + index * sizeof segment, &segment, sizeof segment);
    return segment;
}

static inline ElfW(Shdr) elf_section(const struct elf_image *image, size_t index)
{
    ElfW(Shdr) section;

    elf_read(image, image->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

/* For a file that has passed elf_check. */
static inline struct elf_image elf_image_of(const byte_array *file)
{
    struct elf_image image = {.file = file};

    elf_read(&image, 0, &image.header, sizeof image.header);
    for (size_t i = 0; i < image.header.e_phnum; i++) {
        if (elf_segment(&image, i).p_type == PT_DYNAMIC)
            image.dynamic = elf_segment(&image, i);
    }
    return image;
}

/* Finds where `size` bytes at an address are in the file. False if they are not loaded from it. */
static inline bool elf_locate(const struct elf_image *image, uint64_t address, uint64_t size,
                              uint64_t *offset)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const ElfW(Phdr) segment = elf_segment(image, i);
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
static inline bool elf_entry(const struct elf_image *image, size_t index, ElfW(Dyn) * entry)
{
    return index < image->dynamic.p_filesz / sizeof *entry &&
           elf_read(image, image->dynamic.p_offset + index * sizeof *entry, entry, sizeof *entry) &&
           entry->d_tag != DT_NULL;
}

/* Zero if there is no such entry. */
static inline uint64_t elf_entry_value(const struct elf_image *image, ElfW(Sxword) tag)
{
    ElfW(Dyn) entry;

    for (size_t i = 0; elf_entry(image, i, &entry); i++) {
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}
