#include "tool.h"

#include <stdlib.h>
#include <string.h>

#define MOST_EXACT_DIGITS 15 /* a reader of JSON may keep numbers as doubles */

typedef struct Fact {
    struct Fact *next;
    char value[MESSAGE_BYTES];
    char label[];
} Fact;

static void print_fact(void *context, const char *label, const char *value)
{
    (void)context;
    print_text(stdout, label);
    printf(":%*s", strlen(label) < 14 ? 15 - (int)strlen(label) : 1, "");
    print_text(stdout, value);
    putchar('\n');
}

/* An object has each key once, so the values of a label that comes again become lines. */
static void keep_fact(void *context, const char *label, const char *value)
{
    Fact **link = context;
    while (*link && strcmp((*link)->label, label) != 0)
        link = &(*link)->next;
    if (!*link) {
        size_t label_bytes = strlen(label) + 1;
        *link = allocated(calloc(1, sizeof(Fact) + label_bytes));
        memcpy((*link)->label, label, label_bytes);
    }
    Fact *fact = *link;
    size_t used = strlen(fact->value);
    (void)snprintf(fact->value + used, sizeof fact->value - used, "%s%s", used ? "\n" : "", value);
}

static bool is_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_EXACT_DIGITS || text[digits] != '\0')
        return false;
    return text[0] != '0' || digits == 1;
}

static void print_and_free(Fact *facts)
{
    json_open(NULL, '{');
    while (facts) {
        Fact *fact = facts;
        facts = fact->next;
        if (is_number(fact->value))
            json_number(fact->label, strtoull(fact->value, NULL, 10));
        else
            json_text(fact->label, fact->value);
        free(fact);
    }
    json_close('}');
}

static int run(const Invocation *call)
{
    const char *devices = option_value(call, OPTION_DEVICES);
    const char *file = call->operands[0];
    if (!option_given(call, OPTION_JSON))
        return exit_status_of(vfs_describe(call->vfs, devices, file, print_fact, NULL));
    Fact *facts = NULL;
    VfsStatus status = vfs_describe(call->vfs, devices, file, keep_fact, (void *)&facts);
    print_and_free(facts);
    return exit_status_of(status);
}

const Command info_command = {
    .name = "info",
    .operands = "FILE",
    .summary = "show what an archive holds and needs",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_JSON),
    .run = run,
};
