/* Guesses which command was meant by a word that names none. */
#include "tool.h"
#include "vfs_text.h"

#include <string.h>

#define LEAST_ABBREVIATION_BYTES 3
#define UNLIKE SIZE_MAX

/* What other programs call our commands. */
static const char *const synonyms[][2] = {
    {"list", "ls"},        {"dir", "ls"},       {"unpack", "extract"}, {"unzip", "extract"},
    {"x", "extract"},      {"create", "pack"},  {"build", "pack"},     {"delete", "rm"},
    {"del", "rm"},         {"move", "mv"},      {"rename", "mv"},      {"test", "verify"},
    {"stat", "info"},      {"show", "cat"},     {"read", "cat"},       {"write", "put"},
    {"umount", "unmount"}, {"compare", "diff"}, {"cmp", "diff"},
};

/* The length of the stretch in which the two differ, or UNLIKE if that is most of them. */
static size_t slip_between(const char *typed, const char *name)
{
    size_t typed_end = strlen(typed);
    size_t name_end = strlen(name);
    size_t start = 0;
    while (start < typed_end && vfs_ascii_lower(typed[start]) == name[start])
        start++;
    if (start == typed_end && start >= LEAST_ABBREVIATION_BYTES)
        return 1;
    size_t shared = start;
    while (typed_end > start && name_end > start &&
           vfs_ascii_lower(typed[typed_end - 1]) == name[name_end - 1]) {
        typed_end--;
        name_end--;
        shared++;
    }
    size_t slip = (typed_end > name_end ? typed_end : name_end) - start;
    bool is_swap = slip == 2 && typed_end == name_end && typed[start] == name[start + 1] &&
                   typed[start + 1] == name[start];
    if (is_swap)
        return 0;
    return slip <= shared ? slip : UNLIKE;
}

const char *suggest_command(const Command *const *commands, const char *typed)
{
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++)
        if (strcmp(typed, synonyms[i][0]) == 0 && find_command(commands, synonyms[i][1]))
            return synonyms[i][1];
    const char *best = NULL;
    size_t least_slip = UNLIKE;
    for (; *commands; commands++) {
        size_t slip = slip_between(typed, (*commands)->name);
        if (slip < least_slip) {
            least_slip = slip;
            best = (*commands)->name;
        }
    }
    return best;
}
