/* The vfs command. It uses only the public API, as a game's own tool would. */
#ifndef VFS_TOOL_H
#define VFS_TOOL_H

#include "platform.h"
#include "vfs.h"
#include "vfs_path.h"

#include <string.h>

enum {
    EXIT_WRONG_CALL = 2
};

#define TREE_SCHEME "tree://"
#define COPY_BUFFER_BYTES ((size_t)1 << 20)
#define MESSAGE_BYTES ((size_t)2 * VFS_MAX_PATH_BYTES)

/* Those before OPTION_FIRST_OWN go with every command. */
typedef enum OptionId {
    OPTION_CONFIG,
    OPTION_MOUNT,
    OPTION_WRITABLE,
    OPTION_UNSIGNED,
    OPTION_INDEPENDENT_PATCHES,
    OPTION_DEVICES,
    OPTION_SET,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_FIRST_OWN,
    OPTION_CODEC = OPTION_FIRST_OWN,
    OPTION_FORMAT,
    OPTION_BASE,
    OPTION_REPLACES,
    OPTION_NO_NAMES,
    OPTION_PLAIN,
    OPTION_EXCLUDE,
    OPTION_KEEP_VCS,
    OPTION_KEEP_LITTER,
    OPTION_BLOCK_SIZE,
    OPTION_MIN_SAVING,
    OPTION_THREADS,
    OPTION_RECURSIVE,
    OPTION_LONG,
    OPTION_ID,
    OPTION_JSON,
    OPTION_PRINT,
    OPTION_FORCE,
    OPTION_APPEND,
    OPTION_NEW,
    OPTION_FROM,
    OPTION_SIGN,
    OPTION_ONLY,
    OPTION_LISTEN,
    OPTION_ALLOW_WRITE,
    OPTION_TOKEN_FILE,
    OPTION_TOKEN,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_HOST,
    OPTION_PATCHES,
    OPTION_NO_PATCHES,
    OPTION_KEEP,
    OPTION_REPAIR,
    OPTION_DRY_RUN,
    OPTION_AGAINST,
    OPTION_RULE,
    OPTION_TIMEOUT,
    OPTION_COUNT
} OptionId;

static inline bool is_mount(OptionId id)
{
    return id == OPTION_MOUNT || id == OPTION_WRITABLE;
}

#define OPTION_BIT(id) (UINT64_C(1) << (id))

typedef struct OptionSpec {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what it takes, for the help; NULL for a switch */
    const char *summary;
} OptionSpec;

typedef struct GivenOption {
    OptionId id;
    char *value;
} GivenOption;

/* The command line, and the Vfs that it set up. */
typedef struct Invocation {
    GivenOption *options;
    size_t option_count;
    char **operands; /* after the command's name */
    size_t operand_count;
    Vfs *vfs;
    const char *devices; /* -d, or else "tree" after a mount, or else NULL */
    /* The folder of the tree that an ARCHIVE operand is mounted at, or "". */
    char root[VFS_MAX_PATH_BYTES];
    const char *lone_patch; /* an ARCHIVE operand that is a patch, and so is not mounted */
    bool is_in_shell;
    struct KeptSetting *settings; /* for --print */
} Invocation;

typedef struct Command {
    const char *name;
    const char *operands;
    const char *summary;
    size_t least_operands;
    size_t most_operands;
    uint64_t options; /* an OPTION_BIT for each of its own */
    /* An interruption waits until it has taken back its unfinished work: see platform.h. */
    bool cleans_up;
    /* Optional. Whether the first operand is an archive, which is then mounted and dropped. */
    bool (*names_archive)(const Invocation *call);
    bool takes_lone_patch; /* as that archive */
    int failure_status;    /* 0 for EXIT_FAILURE */
    int (*run)(const Invocation *call);
    VfsAllocator allocator; /* optional */
    /* Optional. Runs once the Vfs is destroyed, and gives the final exit status. */
    int (*finish)(int exit_status);
} Command;

extern const Command pack_command, ls_command, cat_command, put_command, rm_command,
    extract_command, info_command, verify_command, plugins_command, check_command, mv_command,
    mkdir_command, keygen_command, shell_command, add_command, remove_command, compact_command,
    which_command, conflicts_command, watch_command, serve_command, test_device_command,
    diff_command, publish_command, update_command;

/* Only in the shell. */
extern const Command set_command, mount_command, unmount_command, shell_put_command;

/* commands.c. A list of commands ends with NULL. */
void print_commands(const Command *const *commands);
const Command *find_command(const Command *const *commands, const char *name); /* or NULL */
/* Finds the one that the first operand names, and drops that operand. */
int take_command(const Command *const *commands, Invocation *call, const Command **out);
void drop_first_operand(Invocation *call);
int check_call(const Invocation *call, const Command *command, uint64_t common_options);
int run_command(const Invocation *call, const Command *command);
/* Reports the library's last error, as JSON too after --json. For before anything is printed. */
int report_failure(const Invocation *call, VfsStatus status);

/* ls_patch.c. `typed` is a path in the patch, or "". */
int list_lone_patch(const Invocation *call, const char *typed);

/* suggest.c. NULL if no command is like the word. */
const char *suggest_command(const Command *const *commands, const char *typed);

/* archive_operand.c. The first two ask about the first operand, and are false after -m, -w or -d.
 * A URL counts as a host file. */
bool names_host_file(const Invocation *call);
bool names_file_outside_tree(const Invocation *call);
VfsStatus mount_archive_operand(Invocation *call, const char *source);
/* Sets `root` to a name that the tree does not have. */
void choose_root(Invocation *call, const char *source);
bool is_archive(Vfs *vfs, const char *source);
bool is_patch(Vfs *vfs, const char *source);
/* Says how to give the bases, after an archive has failed to mount alone. */
void note_if_patch(Vfs *vfs, const char *source, const Command *command);
/* Spells a path as a walk does, so that links are found and repeats are seen. What is too long
 * stays so, and what leads out of the top is refused. `out` holds MESSAGE_BYTES + 1. */
bool tidy_path(const char *typed, char *out);
/* These two add and drop `root`. `scratch` holds MESSAGE_BYTES. */
const char *path_in_stack(const Invocation *call, const char *typed, char *scratch);
const char *path_as_shown(const Invocation *call, const char *path);
bool is_default_empty(Vfs *vfs);
void note_if_nothing_is_mounted(const Invocation *call);

/* markers.c: over the tree, this device also lists the markers that have an effect. */
#define MARKER_FILTER "with-markers"
VfsStatus add_marker_filter(Vfs *vfs);

/* json.c. `key` is NULL outside an object. A bracket is one of "[]{}". */
void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_text(const char *key, const char *text);
void json_number(const char *key, uint64_t number);
void json_bool(const char *key, bool truth);
void json_kind(VfsKind kind); /* under the key "kind" */

/* identities.c. An identity is VfsStat's, and so the same by any spelling of a path or any link. */
typedef struct Identities {
    uint64_t *values;
    size_t count;
    size_t capacity;
} Identities;

void identities_add(Identities *identities, uint64_t identity); /* ignores 0 */
/* Adds the archives that a stack reads. */
VfsStatus identities_add_mounted(Identities *identities, Vfs *vfs, const char *devices);
void identities_sort(Identities *identities);
size_t identities_count(const Identities *sorted, uint64_t identity);
void identities_free(Identities *identities);
/* 0 if there is no such file. Call identities_add_mounted first. */
uint64_t host_file_identity(Vfs *vfs, const char *host_path);
VfsKind host_kind(Vfs *vfs, const char *host_path); /* 0 if there is nothing */
/* Spells a file or folder that exists as the system needs it, with no ${user_data}. Gives `typed`
 * for anything else. `scratch` holds VFS_MAX_PATH_BYTES. */
const char *host_path_expanded(Vfs *vfs, const char *typed, char *scratch);

/* mount.c: mounts so that the shell's `unmount` can find it again. */
VfsStatus mount_by_name(Vfs *vfs, const char *source, const VfsMountOptions *options);

/* settings.c: the configuration as it was resolved. The context is an Invocation. */
void settings_keep(void *context, const VfsSetting *setting);
VfsStatus settings_print(const Invocation *call);
void settings_free(Invocation *call);

/* which.c */
/* The context is a size_t, the count of those that it has printed for the path. */
void print_supplier(void *context, const VfsSupplier *supplier);
void print_json_supplier(void *context, const VfsSupplier *supplier);

/* options.c */
extern const OptionSpec option_specs[OPTION_COUNT];
/* Sorts the words into options and operands. Free them whatever the result. */
int options_parse(int argc, char **argv, Invocation *call);
void options_free(Invocation *call);
bool option_given(const Invocation *call, OptionId id);
/* The last one given, or NULL. */
const char *option_value(const Invocation *call, OptionId id);
/* All that were given, which it adds to `*count`. Free the result. */
const char **option_values(const Invocation *call, OptionId id, size_t *count);
/* Both leave `out` alone if the option was not given. A size is spelt as in vfs.conf. */
int option_number(const Invocation *call, OptionId id, unsigned *out);
int option_size(const Invocation *call, OptionId id, size_t *out);

/* output.c. Text from files and users is shown with its control characters escaped, and with no
 * URL's secrets. */
void output_start(void);
void output_be_quiet(void);
void output_set_help(const char *command);       /* what a wrong call is told to try */
void output_set_failure_status(int exit_status); /* in place of EXIT_FAILURE */
/* Gives `text`, or a copy in `scratch`, which holds MESSAGE_BYTES. */
const char *without_secrets(const char *text, char *scratch);
void print_text(FILE *stream, const char *text);
void say(const char *format, ...) VFS_PRINTF(1, 2); /* to standard error, unless quiet */
void say_note(void *context, const char *message);  /* a `notice` function for the library */
int complain(int exit_status, const char *format, ...) VFS_PRINTF(2, 3);
/* Reports the library's last error if `status` is one, and gives the exit status. */
int exit_status_of(VfsStatus status);
/* Gives `memory`. If that is NULL, says that memory ran out and ends the program. */
void *allocated(void *memory);
/* Gives the array of `count` items, moved if need be, with room for one more. It ends likewise. */
void *with_room_for_one(void *items, size_t count, size_t *capacity, size_t item_bytes);
int flush_output(void); /* says if standard output has failed, and gives the exit status */
void show_progress(uint64_t done_bytes, uint64_t total_bytes);
double seconds_now(void);

typedef struct SizeText {
    char text[24];
} SizeText;

SizeText size_text(uint64_t bytes);

static inline bool is_pattern(const char *path)
{
    return strpbrk(path, "*?[") != NULL;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
