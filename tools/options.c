#include "tool.h"
#include "vfs_text.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_LONG_CODE 256

const OptionSpec option_specs[OPTION_COUNT] = {
    [OPTION_CONFIG] = {"config", 'c', "FILE",
                       "the vfs.conf; default: $VFS_CONFIG, or the installed one"},
    [OPTION_MOUNT] = {"mount", 'm', "SOURCE",
                      "mount a folder, archive or pattern, later over earlier"},
    [OPTION_WRITABLE] = {"writable", 'w', "FOLDER", "the same, for writing too"},
    [OPTION_UNSIGNED] = {"unsigned", 0, NULL, "after a mount, or for verify: needs no signature"},
    [OPTION_INDEPENDENT_PATCHES] = {"independent-patches", 0, NULL,
                                    "after a mount: its patches are add-ons"},
    [OPTION_DEVICES] = {"devices", 'd', "DEVICES", "the device list or alias to go through"},
    [OPTION_SET] = {"option", 'o', "DEVICE.KEY=VALUE", "set a device's option"},
    [OPTION_QUIET] = {"quiet", 'q', NULL, "print only data and errors"},
    [OPTION_HELP] = {"help", 'h', NULL, "show this help, or a command's"},
    [OPTION_VERSION] = {"version", 'V', NULL, "show the version"},
    [OPTION_CODEC] = {"codec", 0, "[PATTERN=]NAME[:LEVEL]",
                      "zstd, lz4, lzma, none, or default: zstd with lz4"},
    [OPTION_FORMAT] = {"format", 0, "v1|v3", "default v3; v1 is the classic, uncompressed pak"},
    [OPTION_BASE] = {"base", 0, "PAK|PATTERN", "store only what differs; name earlier patches too"},
    [OPTION_REPLACES] = {"replaces", 0, "PAK|PATTERN",
                         "paks to pass over when mounted with this one"},
    [OPTION_NO_NAMES] = {"no-names", 0, NULL, "keep only hashes: files open, but are not listed"},
    [OPTION_PLAIN] = {"plain", 0, NULL, "let encryption or a signature be lost"},
    [OPTION_EXCLUDE] = {"exclude", 'x', "PATTERN",
                        "leave out what matches, such as '*.psd' or raw/"},
    [OPTION_KEEP_VCS] = {"keep-vcs", 0, NULL, "pack .git and its like too"},
    [OPTION_KEEP_LITTER] = {"keep-litter", 0, NULL, "pack .DS_Store, Thumbs.db and their like too"},
    [OPTION_BLOCK_SIZE] = {"block-size", 0, "BYTES",
                           "4K to 4M; default 128K; larger packs smaller"},
    [OPTION_MIN_SAVING] = {"min-saving", 0, "PERCENT", "store blocks that shrink less; default 10"},
    [OPTION_THREADS] = {"threads", 'j', "COUNT", "default: one for each processor"},
    [OPTION_RECURSIVE] = {"recursive", 'r', NULL, "list everything below, as whole paths"},
    [OPTION_LONG] = {"long", 'l', NULL, "show sizes in bytes"},
    [OPTION_ID] = {"id", 0, NULL, "show each file's content id"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON, for other programs"},
    [OPTION_PRINT] = {"print", 0, NULL, "show the configuration as resolved, without secrets"},
    [OPTION_FORCE] = {"force", 'f', NULL, "replace files that are already there"},
    [OPTION_APPEND] = {"append", 'a', NULL, "add to the end of the file"},
    [OPTION_NEW] = {"new", 'n', NULL, "fail rather than replace a file"},
    [OPTION_FROM] = {"from", 0, "FILE", "read this host file, not standard input"},
    [OPTION_SIGN] = {"sign", 0, NULL, "make FILE and FILE.pub, for the device signed"},
    [OPTION_ONLY] = {"only", 0, "FOLDERS", "limit the mount to these subtrees"},
    [OPTION_LISTEN] = {"listen", 0, "HOST:PORT", "default 127.0.0.1:0; port 0 picks a free one"},
    [OPTION_ALLOW_WRITE] = {"allow-write", 0, NULL, "let clients change files; needs a token"},
    [OPTION_TOKEN_FILE] = {"token-file", 0, "FILE", "holds the token that every request needs"},
    [OPTION_TOKEN] = {"token", 0, "TOKEN", "the token itself, which other users may see"},
    [OPTION_TLS_CERT] = {"tls-cert", 0, "FILE", "serve HTTPS with this certificate chain, as PEM"},
    [OPTION_TLS_KEY] = {"tls-key", 0, "FILE", "its private key, as PEM"},
    [OPTION_HOST] = {"host", 0, "NAME", "a further name that clients reach the server by"},
    [OPTION_PATCHES] = {"patches", 0, "N", "make patches from so many earlier releases; default 3"},
    [OPTION_NO_PATCHES] = {"no-patches", 0, NULL,
                           "make none; players fetch the blocks that they lack"},
    [OPTION_KEEP] = {"keep", 0, "N", "remove all releases but the newest N"},
    [OPTION_REPAIR] = {"repair", 0, NULL, "also check every byte, and fetch what is damaged"},
    [OPTION_DRY_RUN] = {"dry-run", 0, NULL,
                        "change nothing, and say how much there is to download"},
    [OPTION_AGAINST] = {"against", 0, "DIR", "the folder that the stack should equal"},
    [OPTION_RULE] = {"rule", 0, "WORDS", "try only the rules with this in their name"},
    [OPTION_TIMEOUT] = {"timeout", 0, "SECONDS", "a step that takes longer has hung; default 60"},
};

static int code_of(int id)
{
    return option_specs[id].letter ? option_specs[id].letter : FIRST_LONG_CODE + id;
}

static int refuse(int code, const char *word)
{
    if (code == ':')
        return complain(EXIT_WRONG_CALL, "%s needs a value", word);
    if (optopt > 0 && optopt < FIRST_LONG_CODE && strncmp(word, "--", 2) != 0)
        return complain(EXIT_WRONG_CALL, "unknown option -%c", optopt);
    return complain(EXIT_WRONG_CALL, "unknown option %s", word);
}

int options_parse(int argc, char **argv, Invocation *call)
{
    /* "-" hands over operands in order, so options may follow them whatever the environment. */
    char letters[2 * OPTION_COUNT + 3] = "-:";
    struct option names[OPTION_COUNT + 1] = {{0}};
    for (int id = 0, used = 2; id < OPTION_COUNT; id++) {
        const OptionSpec *spec = &option_specs[id];
        names[id] = (struct option){spec->name, spec->value != NULL, NULL, code_of(id)};
        if (spec->letter)
            letters[used++] = spec->letter;
        if (spec->letter && spec->value)
            letters[used++] = ':';
    }

    size_t most_options = 1; /* "-rl" is two */
    for (int i = 1; i < argc; i++)
        most_options += strlen(argv[i]);
    call->options = allocated(calloc(most_options, sizeof *call->options));
    call->operands = allocated(calloc((size_t)argc + 1, sizeof *call->operands));

    optind = 0; /* makes getopt forget any earlier line */
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        int id = 0;
        while (id < OPTION_COUNT && code_of(id) != code)
            id++;
        if (code == 1)
            call->operands[call->operand_count++] = optarg;
        else if (id < OPTION_COUNT)
            call->options[call->option_count++] = (GivenOption){(OptionId)id, optarg};
        else
            return refuse(code, argv[optind - 1]);
    }
    while (optind < argc)
        call->operands[call->operand_count++] = argv[optind++];
    return EXIT_SUCCESS;
}

void options_free(Invocation *call)
{
    free(call->options);
    free(call->operands);
}

static const GivenOption *last_given(const Invocation *call, OptionId id)
{
    for (size_t i = call->option_count; i > 0; i--)
        if (call->options[i - 1].id == id)
            return &call->options[i - 1];
    return NULL;
}

bool option_given(const Invocation *call, OptionId id)
{
    return last_given(call, id) != NULL;
}

const char *option_value(const Invocation *call, OptionId id)
{
    const GivenOption *option = last_given(call, id);
    return option ? option->value : NULL;
}

const char **option_values(const Invocation *call, OptionId id, size_t *count)
{
    const char **values = (const char **)allocated(calloc(call->option_count + 1, sizeof *values));
    for (size_t i = 0; i < call->option_count; i++)
        if (call->options[i].id == id)
            values[(*count)++] = call->options[i].value;
    return values;
}

int option_number(const Invocation *call, OptionId id, unsigned *out)
{
    const char *text = option_value(call, id);
    if (!text)
        return EXIT_SUCCESS;
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (number <= 0 || number > INT32_MAX || *end != '\0')
        return complain(EXIT_WRONG_CALL, "--%s takes a positive number, not \"%s\"",
                        option_specs[id].name, text);
    *out = (unsigned)number;
    return EXIT_SUCCESS;
}

int option_size(const Invocation *call, OptionId id, size_t *out)
{
    const char *text = option_value(call, id);
    if (!text)
        return EXIT_SUCCESS;
    uint64_t bytes = 0;
    if (!vfs_parse_size(text, &bytes) || bytes == 0 || bytes > SIZE_MAX)
        return complain(EXIT_WRONG_CALL, "--%s takes a size, such as 4096 or 64K, not \"%s\"",
                        option_specs[id].name, text);
    *out = (size_t)bytes;
    return EXIT_SUCCESS;
}
