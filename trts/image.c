/* The enclave's own ELF image: relocation, final permissions, constructors and destructors. */
#include "trts/internal.h"

extern const Elf64_Dyn _DYNAMIC[] __attribute__((visibility("hidden")));

typedef void (*constructor)(int count, char **arguments, char **variables);
typedef void (*destructor)(void);

static const Elf64_Phdr *segments(void) {
    return (const Elf64_Phdr *)(trts_base() + __ehdr_start.e_phoff);
}

const Elf64_Phdr *trts_find_segment(uint32_t type) {
    for (size_t index = 0; index < __ehdr_start.e_phnum; index++)
        if (segments()[index].p_type == type)
            return &segments()[index];
    return NULL;
}

static const Elf64_Dyn *find_entry(int64_t tag) {
    for (const Elf64_Dyn *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static uint64_t dynamic_value(int64_t tag) {
    const Elf64_Dyn *entry = find_entry(tag);
    return entry ? entry->d_un.d_val : 0;
}

static void *dynamic_table(int64_t tag) {
    return (void *)(trts_base() + dynamic_value(tag));
}

static void apply(const Elf64_Rela *relocation, const Elf64_Sym *symbols) {
    uint64_t *place = (uint64_t *)(trts_base() + relocation->r_offset);
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    /* The signer refuses undefined symbols unless they are weak, and those are null. */
    const uint64_t address = symbol->st_shndx == SHN_UNDEF ? 0
                             : symbol->st_shndx == SHN_ABS ? symbol->st_value
                                                           : trts_base() + symbol->st_value;
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_NONE:
        break;
    case R_X86_64_RELATIVE:
        *place = trts_base() + relocation->r_addend;
        break;
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        *place = address + relocation->r_addend;
        break;
    case R_X86_64_IRELATIVE:
        *place = ((uint64_t(*)(void))(trts_base() + relocation->r_addend))();
        break;
    case R_X86_64_DTPMOD64:
        *place = 1;
        break;
    case R_X86_64_DTPOFF64:
        *place = symbol->st_value + relocation->r_addend;
        break;
    case R_X86_64_TPOFF64:
        *place = (uint64_t)__tls_get_addr((uint64_t[]){1, symbol->st_value + relocation->r_addend}) -
                 (uint64_t)trts_self()->thread_pointer;
        break;
    default:
        nsgx_abort("the enclave has a kind of relocation that its runtime does not know");
    }
}

/* Resolvers are code, so they run in a pass of their own, when all else is in place. */
static void apply_table(int64_t table_tag, int64_t size_tag, bool resolvers) {
    const Elf64_Rela *table = dynamic_table(table_tag);
    const Elf64_Sym *symbols = dynamic_table(DT_SYMTAB);
    const size_t count = dynamic_value(size_tag) / sizeof *table;
    for (size_t index = 0; index < count; index++)
        if ((ELF64_R_TYPE(table[index].r_info) == R_X86_64_IRELATIVE) == resolvers)
            apply(&table[index], symbols);
}

/* RELR: an even word is an address; an odd one is a bitmap of the 63 words that follow. */
static void apply_packed_table(void) {
    enum {
        relr_size_tag = 35,
        relr_tag = 36
    };
    const uint64_t *table = dynamic_table(relr_tag);
    const size_t count = dynamic_value(relr_size_tag) / sizeof *table;
    uint64_t *next = NULL;
    for (size_t index = 0; index < count; index++) {
        if (table[index] % 2 == 0) {
            next = (uint64_t *)(trts_base() + table[index]);
            *next++ += trts_base();
            continue;
        }
        for (int bit = 1; bit < 64; bit++, next++)
            if (table[index] >> bit & 1)
                *next += trts_base();
    }
}

void trts_relocate(void) {
    apply_packed_table();
    for (int resolvers = 0; resolvers < 2; resolvers++) {
        apply_table(DT_RELA, DT_RELASZ, resolvers);
        apply_table(DT_JMPREL, DT_PLTRELSZ, resolvers);
    }
}

static void protect(uint64_t start, uint64_t end, uint64_t permissions) {
    start &= ~(NSGX_PAGE_SIZE - 1);
    end &= ~(NSGX_PAGE_SIZE - 1);
    if (start < end && !trts_set_pages(trts_base() + start, end - start, NSGX_SECINFO_REG | permissions))
        nsgx_abort("the enclave cannot protect its relocated pages");
}

/* The loader is asked to do the same, but is not trusted to. */
void trts_protect_image(void) {
    const bool relocated_code = find_entry(DT_TEXTREL) || (dynamic_value(DT_FLAGS) & DF_TEXTREL);
    for (size_t index = 0; index < __ehdr_start.e_phnum; index++) {
        const Elf64_Phdr *segment = &segments()[index];
        const uint64_t end = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO)
            protect(segment->p_vaddr, end, NSGX_SECINFO_R);
        if (segment->p_type == PT_LOAD && relocated_code && !(segment->p_flags & PF_W))
            protect(segment->p_vaddr, end + NSGX_PAGE_SIZE - 1,
                    NSGX_SECINFO_R | (segment->p_flags & PF_X ? NSGX_SECINFO_X : 0));
    }
}

void nsgx_run_constructors(int count, char **arguments, char **variables) {
    static const int64_t tags[][2] = {{DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ},
                                      {DT_INIT_ARRAY, DT_INIT_ARRAYSZ}};
    for (size_t kind = 0; kind < 2; kind++) {
        const constructor *table = dynamic_table(tags[kind][0]);
        for (size_t index = 0; index < dynamic_value(tags[kind][1]) / sizeof *table; index++)
            table[index](count, arguments, variables);
    }
}

void nsgx_run_destructors(void) {
    const destructor *table = dynamic_table(DT_FINI_ARRAY);
    for (size_t count = dynamic_value(DT_FINI_ARRAYSZ) / sizeof *table; count > 0; count--)
        table[count - 1]();
}
