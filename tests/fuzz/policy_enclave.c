/* Runs the POSIX layer's readers of a compiled policy on the host, with the little that they need of the rest
 * of an enclave. They only judge: no file or socket is opened. */
#include "tlibs/posix/environment.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/log.h"
#include "tlibs/posix/places.h"
#include "tlibs/posix/sockets.h"
#include "trts/runtime.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A newer clang-tidy than the compiler has no headers for the sanitizers. */
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);

_Alignas(8) uint8_t linked_policy[1 << 16] __asm__(NSGX_POLICY_SYMBOL);
extern char __start_policy_state[], __stop_policy_state[];
const struct nsgx_file_system nsgx_pinned_file_system, nsgx_device_file_system, nsgx_way_file_system,
    nsgx_host_file_system, nsgx_tmp_file_system, nsgx_encrypted_file_system;

static jmp_buf ended;
static const char *broken;
static const char *const *host_names; /* the start directory, and all of them as variables too */
static size_t host_name_count;
static void *allocations[4096];
static size_t allocation_count;

void *nsgx_posix_allocate(size_t size) {
    if (allocation_count == sizeof allocations / sizeof *allocations)
        return NULL;
    return allocations[allocation_count++] = calloc(1, size);
}

void nsgx_posix_free(void *memory) {}

char *nsgx_posix_copy(const char *text) {
    char *copy = nsgx_posix_allocate(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}

long nsgx_host_call(enum nsgx_host_call call, const long arguments[6]) {
    const bool is_directory = call == NSGX_HOST_DIRECTORY;
    char *buffer = (char *)arguments[!is_directory];
    const long room = arguments[1 + !is_directory];
    long size = 0;
    for (size_t index = 0; index < (is_directory ? 1 : host_name_count); index++) {
        const long length = (long)strlen(host_names[index]) + 1;
        if (size + length <= room)
            memcpy(buffer + size, host_names[index], length);
        size += length;
    }
    return is_directory && size > room ? -ERANGE : size;
}

void nsgx_abort(const char *cause) {
    longjmp(ended, 1);
}

void nsgx_host_lied(enum nsgx_host_call call, const char *reply) {
    longjmp(ended, 1);
}

void nsgx_posix_log(const char *format, ...) {}

const char *nsgx_quote(char quoted[QUOTED_SIZE], const char *text) {
    return text;
}

long nsgx_refuse(const char *action, const char *subject, const char *setting, const char *rule) {
    return -EACCES;
}

long nsgx_refuse_because(const char *action, const char *subject, const char *reason) {
    return -EACCES;
}

bool nsgx_is_device(const char *path) {
    return strcmp(path, "/dev/null") == 0;
}

static void expect(bool holds, const char *promise) {
    if (!holds)
        broken = promise;
}

/* Returns whether it may be read. */
static bool ask_about_path(const char *text) {
    bool is_readable = false;
    for (enum need need = NEED_SIGHT; need <= NEED_WRITE; need++) {
        struct lookup lookup = {.need = need};
        if (nsgx_name_at(&lookup.name, AT_FDCWD, text) < 0)
            return true;
        if (nsgx_judge(&lookup) < 0)
            continue;
        is_readable |= need == NEED_READ;
        expect(lookup.place.root_length <= strlen(lookup.place.path), "a place's root is part of its path");
        expect(need != NEED_WRITE || lookup.system != &nsgx_host_file_system ||
                   lookup.place.rule->kind == NSGX_RULE_WRITE,
               "only a rule for writing lets a host's file be written");
    }
    return is_readable;
}

static long ask_about_address(enum nsgx_rule_kind kind, const void *given, socklen_t size) {
    struct address address;
    const long result = nsgx_take_address(&address, given, size);
    const struct socket_file socket = {.family = *(const sa_family_t *)given, .is_version6_only = true};
    return result ?: nsgx_judge_address(&socket, kind, &address);
}

static long ask_about_socket(enum nsgx_rule_kind kind, const char *name) {
    struct sockaddr_un address = {AF_UNIX, ""};
    const size_t length = strnlen(name, sizeof address.sun_path);
    memcpy(address.sun_path, name, length);
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    return ask_about_address(kind, &address, offsetof(struct sockaddr_un, sun_path) + length);
}

static void try_rule(const nsgx_rule *rule) {
    const char *text = nsgx_rule_text(rule);
    if (rule->kind <= NSGX_RULE_ENCRYPTED) {
        /* That prefix is another name for the host's /tmp. */
        expect(ask_about_path(text) || text[0] != '/' || nsgx_lies_in(text, HOST_PREFIX),
               "what a rule names may be read");
    } else if (rule->kind == NSGX_RULE_ENVIRONMENT) {
        char **variable = environ;
        while (*variable && strcmp(*variable, text) != 0)
            variable++;
        expect(*variable || !strchr(text, '='), "a fixed variable is set");
    } else if (rule->flags & NSGX_RULE_UNIX) {
        expect(ask_about_socket(rule->kind, text) == 0 || text[0] != '@', "a named socket may be used");
    } else {
        struct sockaddr_in6 address = {AF_INET6, htons(rule->range.last_port)};
        memcpy(&address.sin6_addr, rule->range.address, sizeof address.sin6_addr);
        expect(ask_about_address(NSGX_RULE_LISTEN, &address, sizeof address) == 0 ||
                   rule->kind != NSGX_RULE_LISTEN,
               "a named address may be used");
        ask_about_address(NSGX_RULE_CONNECT, &address, sizeof address);
        const struct sockaddr_in older = {AF_INET, address.sin6_port, {address.sin6_addr.s6_addr32[3]}};
        ask_about_address(rule->kind, &older, sizeof older);
    }
}

static void ask_questions(void) {
    nsgx_fill_environment();
    const nsgx_policy_header *header = (const void *)linked_policy;
    const nsgx_rule *rule = (const void *)(header + 1);
    for (uint32_t index = 0; index < header->rule_count; index++) {
        try_rule(rule);
        rule = (const void *)((const char *)rule + rule->size);
    }
    for (size_t index = 0; index < host_name_count; index++) {
        ask_about_path(host_names[index]);
        ask_about_socket(NSGX_RULE_LISTEN + index % 2, host_names[index]);
    }
}

/* ASan keeps guards between the variables. */
__attribute__((no_sanitize("address", "undefined"))) static void forget_state(void) {
    for (volatile char *byte = __start_policy_state; byte < __stop_policy_state; byte++)
        *byte = 0;
}

const char *consult_policy(const void *compiled, size_t size, const char *const *names, size_t count) {
    if (size > sizeof linked_policy)
        return NULL;
    __asan_unpoison_memory_region(linked_policy, sizeof linked_policy);
    memcpy(linked_policy, compiled, size);
    __asan_poison_memory_region(linked_policy + size, sizeof linked_policy - size);
    host_names = names;
    host_name_count = count;
    broken = NULL;
    forget_state();

    char **const own_variables = environ;
    if (setjmp(ended) == 0)
        ask_questions();
    environ = own_variables;
    while (allocation_count > 0)
        free(allocations[--allocation_count]);
    return broken;
}
