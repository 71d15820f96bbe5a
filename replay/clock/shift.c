#include "replay/clock/shift.h"

#include "common/os/file.h"
#include "replay/clock/proc.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* What follows the stub's code. */
struct stub_data {
    uint64_t real, offset, code_start, code_end;
};

/* Stripping leaves this section of Go's linker, and so does linking with C. */
#define GO_SECTION ".noptrdata"
/* With this one, any program says that it waits as Go does, and so do its libraries. */
#define WILLING_SECTION ".kubetape.skip"

#ifdef __x86_64__
const bool shift_is_supported = true;
extern const char clock_stub[], clock_stub_end[];
/* int clock_gettime(clockid_t, struct timespec *). Clock 0 is the wall's, and 1 the monotonic. 5
 * and 6 are their coarse forms. */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "clock_stub:\n"
        "    mov (%rsp), %rax\n"
        "    cmp clock_stub_end+16(%rip), %rax\n"
        "    jb 2f\n"
        "    cmp clock_stub_end+24(%rip), %rax\n"
        "    jae 2f\n"
        "    cmp $6, %edi\n"
        "    ja 2f\n"
        "    mov $0b1100011, %eax\n"
        "    bt %edi, %eax\n"
        "    jnc 2f\n"
        "    push %rsi\n"
        "    call *clock_stub_end(%rip)\n"
        "    pop %rsi\n"
        "    test %eax, %eax\n"
        "    jnz 1f\n"
        "    mov clock_stub_end+8(%rip), %rax\n"
        "    mov (%rax), %rax\n"
        "    add 8(%rsi), %rax\n"
        "    xor %edx, %edx\n"
        "    mov $1000000000, %ecx\n"
        "    div %rcx\n"
        "    add %rax, (%rsi)\n"
        "    mov %rdx, 8(%rsi)\n"
        "    xor %eax, %eax\n"
        "1:  ret\n"
        "2:  jmp *clock_stub_end(%rip)\n"
        ".balign 8\n"
        "clock_stub_end:\n"
        ".popsection\n");
#define STUB ((struct text){clock_stub, (uintptr_t)clock_stub_end - (uintptr_t)clock_stub})
#else
const bool shift_is_supported = false;
#define STUB NO_TEXT
#endif

/* An ELF image that starts at `base` in a file, or in a process's memory. */
struct image {
    int descriptor;
    uint64_t base;
    Elf64_Ehdr header;
};

static bool read_at(int descriptor, uint64_t place, void *out, size_t size)
{
    return pread(descriptor, out, size, (off_t)place) == (ssize_t)size;
}

static bool write_at(int descriptor, uint64_t place, const void *bytes, size_t size)
{
    return pwrite(descriptor, bytes, size, (off_t)place) == (ssize_t)size;
}

static bool image_open(struct image *image, int descriptor, uint64_t base)
{
    *image = (struct image){.descriptor = descriptor, .base = base};
    return read_at(descriptor, base, &image->header, sizeof image->header) &&
           memcmp(image->header.e_ident, ELFMAG, SELFMAG) == 0 &&
           image->header.e_ident[EI_CLASS] == ELFCLASS64 && image->header.e_machine == EM_X86_64;
}

static bool read_section(const struct image *image, size_t index, Elf64_Shdr *section)
{
    return read_at(image->descriptor, image->base + image->header.e_shoff + index * sizeof *section,
                   section, sizeof *section);
}

/* Whether the string at `index` of a table of strings is `name`. */
static bool is_named(const struct image *image, const Elf64_Shdr *table, uint32_t index,
                     const char *name)
{
    char found[32];
    return read_at(image->descriptor, image->base + table->sh_offset + index, found,
                   strlen(name) + 1) &&
           memcmp(found, name, strlen(name) + 1) == 0;
}

static bool find_section(const struct image *image, const char *name, Elf64_Shdr *section)
{
    Elf64_Shdr names;
    if (!read_section(image, image->header.e_shstrndx, &names))
        return false;
    for (size_t i = 0; i < image->header.e_shnum && read_section(image, i, section); i++)
        if (is_named(image, &names, section->sh_name, name))
            return true;
    return false;
}

static bool has_section(const char *program, const char *name)
{
    int file = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    struct image image;
    Elf64_Shdr section;
    bool is_there = image_open(&image, file, 0) && find_section(&image, name, &section);
    close(file);
    return is_there;
}

bool shift_suits(const char *program)
{
    return has_section(program, GO_SECTION) || has_section(program, WILLING_SECTION);
}

/* Gives the symbol, and its address in `place`. */
static bool find_symbol(const struct image *image, const char *name, Elf64_Sym *symbol,
                        uint64_t *place)
{
    Elf64_Shdr symbols, names;
    if (!find_section(image, ".dynsym", &symbols) || !read_section(image, symbols.sh_link, &names))
        return false;
    for (uint64_t at = 0; at < symbols.sh_size; at += sizeof *symbol) {
        *place = image->base + symbols.sh_offset + at;
        if (read_at(image->descriptor, *place, symbol, sizeof *symbol) &&
            is_named(image, &names, symbol->st_name, name))
            return true;
    }
    return false;
}

static uint64_t auxiliary_value(pid_t process, uint64_t type)
{
    AUTO_FREE char *path = string_format("/proc/%d/auxv", process);
    AUTO_BUFFER vector = {0};
    struct error ignored;
    file_read(path, &vector, &ignored);
    Elf64_auxv_t entry;
    for (size_t at = 0; at + sizeof entry <= vector.size; at += sizeof entry) {
        memcpy(&entry, vector.data + at, sizeof entry);
        if (entry.a_type == type)
            return entry.a_un.a_val;
    }
    return 0;
}

/* The stack starts with eight bytes that nothing uses, right after the program's path. */
static uint64_t find_spare_word(const struct shift *shift)
{
    uint64_t start = auxiliary_value(shift->process, AT_EXECFN);
    char path[PATH_MAX];
    ssize_t size = pread(shift->memory, path, sizeof path, (off_t)start);
    return size > 0 ? start + strnlen(path, (size_t)size) + 1 : 0;
}

/* The stub takes the place of the vDSO's section headers, which nothing needs at run time. */
static bool redirect(const struct shift *shift)
{
    struct image vdso;
    Elf64_Sym symbol;
    uint64_t place;
    struct proc_stat stat;
    if (!image_open(&vdso, shift->memory, auxiliary_value(shift->process, AT_SYSINFO_EHDR)) ||
        !find_symbol(&vdso, "__vdso_clock_gettime", &symbol, &place) ||
        !proc_stat_of(shift->process, &stat))
        return false;
    struct stub_data data = {.real = vdso.base + symbol.st_value,
                             .offset = shift->offset,
                             .code_start = stat.code_start,
                             .code_end = stat.code_end};
    AUTO_FREE char *program = string_format("/proc/%d/exe", shift->process);
    if (has_section(program, WILLING_SECTION)) {
        data.code_start = 0;
        data.code_end = UINT64_MAX;
    }
    if (vdso.header.e_shnum * sizeof(Elf64_Shdr) < STUB.size + sizeof data)
        return false;
    uint64_t stub = vdso.base + vdso.header.e_shoff;
    symbol.st_value = vdso.header.e_shoff;
    vdso.header.e_shnum = 0;
    return write_at(shift->memory, stub, STUB.data, STUB.size) &&
           write_at(shift->memory, stub + STUB.size, &data, sizeof data) &&
           write_at(shift->memory, vdso.base, &vdso.header, sizeof vdso.header) &&
           write_at(shift->memory, place, &symbol, sizeof symbol);
}

bool shift_install(struct shift *shift, pid_t process, nanoseconds offset, struct error *error)
{
    AUTO_FREE char *path = string_format("/proc/%d/mem", process);
    *shift = (struct shift){.process = process, .memory = open(path, O_RDWR | O_CLOEXEC)};
    if (shift->memory < 0)
        return fail(error, "cannot open its memory: %s", strerror(errno));
    shift->offset = find_spare_word(shift);
    if (shift->offset % sizeof offset == 0 && shift_set(shift, offset) && redirect(shift))
        return true;
    shift_close(shift);
    return fail(error, "cannot change its vDSO");
}

bool shift_set(const struct shift *shift, nanoseconds offset)
{
    return write_at(shift->memory, shift->offset, &offset, sizeof offset);
}

bool shift_read(const struct shift *shift, uint64_t address, void *out, size_t size)
{
    return read_at(shift->memory, address, out, size);
}

void shift_close(struct shift *shift)
{
    close(shift->memory);
    shift->memory = -1;
}
