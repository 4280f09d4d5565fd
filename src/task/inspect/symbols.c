/* Names for code addresses. dladdr knows only exported functions, so the file itself is read. */
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "task/inspect/inspect.h"

enum {
    SLOTS_TRIED = 8
};

/* NULL unless it lies within the file, which may have been replaced since it was loaded. */
static const void *part_of(gyre_slice file, size_t offset, size_t size) {
    return offset <= file.size && size <= file.size - offset ? file.data + offset : NULL;
}

static const char *name_at(gyre_slice names, const ElfW(Sym) * symbol) {
    return symbol->st_name < names.size ? names.data + symbol->st_name : "";
}

/* A source file's static symbols follow one that names it. The table starts with a blank. */
static bool is_in_own_file(const ElfW(Sym) * first, const ElfW(Sym) * end, const ElfW(Sym) * symbol,
                           gyre_slice names) {
    if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL) return false;
    while (symbol > first && ELF64_ST_TYPE(symbol->st_info) != STT_FILE)
        symbol--;
    if (!strstr(name_at(names, symbol), ".c")) return false; /* the linker has merged files */
    while (++symbol < end && ELF64_ST_TYPE(symbol->st_info) != STT_FILE)
        if (strcmp(name_at(names, symbol), "gyre__own_file") == 0) return true;
    return false;
}

static bool search_table(struct place *place, gyre_slice file, const ElfW(Shdr) * table,
                         const ElfW(Shdr) * strings) {
    const ElfW(Sym) *symbols = part_of(file, table->sh_offset, table->sh_size);
    gyre_slice names = {part_of(file, strings->sh_offset, strings->sh_size), strings->sh_size};
    if (!symbols || !names.data || !names.size || names.data[names.size - 1]) return false;
    const ElfW(Sym) *end = symbols + table->sh_size / sizeof *symbols;
    for (const ElfW(Sym) *each = symbols; each < end; each++) {
        if (ELF64_ST_TYPE(each->st_info) != STT_FUNC ||
            place->offset - each->st_value >= each->st_size)
            continue;
        printable_name(place->function, name_at(names, each));
        place->is_gyres |=
            strncmp(place->function, "gyre_", 5) == 0 || is_in_own_file(symbols, end, each, names);
        return true;
    }
    return false;
}

static void search_file(struct place *place, gyre_slice file) {
    const ElfW(Ehdr) *header = part_of(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return;
    const ElfW(Shdr) *sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const ElfW(Shdr) *each = &sections[i];
        bool has_symbols = each->sh_type == SHT_SYMTAB || each->sh_type == SHT_DYNSYM;
        if (has_symbols && each->sh_link < header->e_shnum &&
            search_table(place, file, each, &sections[each->sh_link]))
            return;
    }
}

static void name_function(struct place *place, const char *path) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED) return;
    search_file(place, (gyre_slice){bytes, size});
    munmap(bytes, size);
    *strchrnul(place->function, '.') = '\0'; /* what the compiler calls its copies and parts */
}

static int search_object(struct dl_phdr_info *object, size_t unused, void *arg) {
    struct place *place = arg;
    uintptr_t offset = place->address - object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
        bool is_program = !*object->dlpi_name;
        place->offset = offset;
        printable_name(place->file,
                       is_program ? program_invocation_short_name : basename(object->dlpi_name));
        place->is_gyres = strncmp(place->file, "libgyre", 7) == 0;
        name_function(place, is_program ? "/proc/self/exe" : object->dlpi_name);
        return 1;
    }
    return 0;
}

void gyre__locate(struct place *place, uintptr_t address) {
    *place = (struct place){.address = address, .offset = address, .function = "?", .file = "?"};
    dl_iterate_phdr(search_object, place);
}

const struct place *gyre__place_of(struct known_places *known, uintptr_t address) {
    struct place *place;
    for (size_t tried = 0; tried < SLOTS_TRIED; tried++) {
        place = &known->places[(address + tried) % KNOWN_PLACES];
        if (place->address == address) return place;
        if (!place->address) break;
    }
    gyre__locate(place, address);
    return place;
}
