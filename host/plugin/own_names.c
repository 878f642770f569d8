#include "plugin/own_names.h"

#include "plugin/elf_image.h"

#include <ctype.h>
#include <dlfcn.h>

/* A process has one of each: memory from a plugin's own allocator could not be freed elsewhere. */
static const char *const process_wide[] = {
    "aligned_alloc",      "calloc",   "cfree",          "environ", "free",    "malloc",
    "malloc_usable_size", "memalign", "posix_memalign", "pvalloc", "realloc", "reallocarray",
    "realpath",           "strdup",   "strndup",        "valloc"};

/* The first version of glibc's symbols on x86-64, arm64, x86, arm and RISC-V. */
static const char *const first_versions[] = {"GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.0", "GLIBC_2.4",
                                             "GLIBC_2.27"};

/* Whether it belongs to the language's runtime: `__cxa_throw`, operator new, all of `std`. */
static bool is_reserved(const char *name)
{
    if (strncmp(name, "_Z", 2) != 0)
        return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
    name += 2;
    name += strspn(name, "NKVRO"); /* a member, and its qualifiers */

    const size_t digits = strspn(name, "0123456789");
    return !digits || strncmp(name + digits, "__", 2) == 0;
}

static bool is_own(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(process_wide); i++) {
        if (strcmp(name, process_wide[i]) == 0)
            return false;
    }
    return !is_reserved(name);
}

/* dlsym does not see retired functions, such as `step` and `advance`, but the loader does. */
static bool is_taken(const char *name)
{
    bool taken = dlsym(RTLD_DEFAULT, name) != NULL;

    for (size_t i = 0; !taken && i < COUNT_OF(first_versions); i++)
        taken = dlvsym(RTLD_DEFAULT, name, first_versions[i]) != NULL;
    (void)dlerror();
    return taken;
}

/* Returns the symbol's name if it is taken, and then protects it in `edited`, if that is given. */
static const char *protect_if_taken(char *edited, const struct elf_image *image, uint64_t index)
{
    const uint64_t text_size = elf_entry_value(image, DT_STRSZ);
    uint64_t text = 0;
    uint64_t at = 0;
    ElfW(Sym) symbol;

    /* The bytes of the binding and the visibility have the same form in both classes of file. */
    if (!elf_locate(image, elf_entry_value(image, DT_SYMTAB) + index * sizeof symbol, sizeof symbol,
                    &at) ||
        !elf_read(image, at, &symbol, sizeof symbol) || symbol.st_shndx == SHN_UNDEF ||
        ELF32_ST_BIND(symbol.st_info) != STB_GLOBAL ||
        ELF32_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT || symbol.st_name >= text_size ||
        !elf_locate(image, elf_entry_value(image, DT_STRTAB), text_size, &text))
        return NULL;

    const char *name = image->file->items + text + symbol.st_name;
    if (!is_own(name) || !is_taken(name))
        return NULL;
    symbol.st_other |= STV_PROTECTED;
    if (edited)
        memcpy(edited + at, &symbol, sizeof symbol);
    return name;
}

static const char *find_taken(const byte_array *file, char *edited)
{
    const struct elf_image image = elf_image_of(file);
    const bool has_addends = elf_entry_value(&image, DT_PLTREL) == DT_RELA;
    const struct {
        ElfW(Sxword) address, bytes;
        size_t stride;
    } tables[] = {{DT_RELA, DT_RELASZ, sizeof(ElfW(Rela))},
                  {DT_REL, DT_RELSZ, sizeof(ElfW(Rel))},
                  {DT_JMPREL, DT_PLTRELSZ, has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))}};
    const char *first = NULL;

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const uint64_t size = elf_entry_value(&image, tables[i].bytes);
        uint64_t start = 0;
        ElfW(Rel) relocation;

        if (!elf_locate(&image, elf_entry_value(&image, tables[i].address), size, &start))
            continue;
        for (uint64_t at = 0; at + tables[i].stride <= size; at += tables[i].stride) {
            elf_read(&image, start + at, &relocation, sizeof relocation);

            const uint64_t info = relocation.r_info;
            const uint64_t index = __ELF_NATIVE_CLASS == 64 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
            const char *name = index ? protect_if_taken(edited, &image, index) : NULL;
            first = first ? first : name;
        }
    }
    return first;
}

bool own_names_are_free(const byte_array *file)
{
    return !find_taken(file, NULL);
}

const char *own_names_protect(byte_array *file)
{
    return find_taken(file, file->items);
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

void own_names_weaken_unique(byte_array *file)
{
    const struct elf_image image = elf_image_of(file);

    for (size_t i = 1; i < image.header.e_shnum; i++) {
        const ElfW(Shdr) section = elf_section(&image, i);

        if (section.sh_type == SHT_DYNSYM)
            weaken_table(file, &section);
    }
}
