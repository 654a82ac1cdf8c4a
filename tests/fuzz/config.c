/* vfs.conf. The only devices are in memory, and none takes a host path. */
#include "../plugins/idtech_builder.h"
#include "fuzz.h"

#define LAST_SECTION "no-further"

static void make_seeds(void)
{
    fuzz_seed_text("\xEF\xBB\xBF; comment\n[device cache]\ntype = memory\nbudget = 64K # small\n"
                   "[device wad]\narchives = '*.wad', \"b.wad\"\n"
                   "[aliases]\ndefault = cache:lumps\nlumps = wad : memory\n[workers]\ncount = 2");
    fuzz_seed_text("[mount base]\nsource = a.wad\ndevices = wad:memory\nat = in/side\n"
                   "priority = -3\nonly = THINGS, \"a, b\"\r\n[Mount \"all\"]\nsource = *.wad\n"
                   "devices = buffered:memory\nwritable = No\n[aliases]\nview = memory:tree");
    fuzz_seed_text("[plugins]\npath = plugins, \"${user_data}/a, b\"\nload = memory, mods/Xor.so\n"
                   "optional = \"zstd, lz4\"\n[device zstd]\nlevel = 3");
    fuzz_seed_text(
        "include = ${platform}.conf, 'a, b.conf'\nInclude = ../base.conf\n[aliases]\na =");
    fuzz_seed_text("[device wad]\narchives = ${env:PATH}, '${platform}, *.wad'\n[mount a]\n"
                   "source = a.wad\ndevices = wad:memory\nat = ${platform}/${user_cache}\n"
                   "except = ${user_config}, ${env:PATH}\n[device buffered]\nsize = 4K");
}

/* With [plugins], starting would load what the text names. It is parsed and applied, which loads
 * nothing, up to a last section that is refused. With a backslash, a path would be looked for. */
static bool parse_only(char *config)
{
    for (char *slash = config; (slash = strchr(slash, '\\')) != NULL;)
        *slash = '/';
    Vfs *vfs = NULL;
    CHECK(!fuzz_ok(fuzz_try_start(text("%s\n[" LAST_SECTION "]\n", config), &vfs)));
    return strstr(vfs_last_error(), LAST_SECTION);
}

static const char *with_crlf(const char *config)
{
    char *copy = scratch(2 * strlen(config));
    for (char *end = copy; *config; *end++ = *config++)
        if (*config == '\n')
            *end++ = '\r';
    return copy;
}

/* "" if it starts. */
static const char *failure_of(const char *config, Vfs **out)
{
    if (fuzz_ok(fuzz_try_start(config, out)))
        return "";
    CHECK_MENTIONS(vfs_last_error(), "the configuration:"); /* and the line */
    return text("%s", vfs_last_error());
}

static void take_finding(void *context, VfsStatus status, const char *message)
{
    CHECK(message[0] != '\0');
    *(bool *)context |= status != VFS_OK;
}

/* It would read any file that it names. It is parsed whole, and an earlier include is refused. */
static bool refuse_includes(const char *config)
{
    Vfs *vfs = NULL;
    CHECK(failure_of(text("include = ${env:PATH}\n%s", config), &vfs)[0] != '\0');
    return strstr(vfs_last_error(), "never chooses code");
}

static bool run(Bytes input)
{
    char *config = (char *)input.data;
    if (strcasestr(config, "include"))
        return refuse_includes(config);
    if (strcasestr(config, "plugins"))
        return parse_only(config);
    Vfs *vfs = NULL;
    const char *failure = failure_of(with_crlf(config), &vfs);
    CHECK_TEXT(failure_of(config, &vfs), failure);
    if (!vfs)
        return false;
    Bytes wad = idtech_archive(WAD, "MAP01|THINGS", false);
    (void)fuzz_ok(vfs_save(vfs, "memory", "a.wad", wad.data, wad.size));
    bool has_error = false;
    bool is_sound = fuzz_ok(vfs_check(vfs, take_finding, &has_error));
    CHECK(is_sound != has_error);
    (void)walk(vfs, NULL);
    (void)fuzz_check_file(vfs, NULL, "THINGS", NULL);
    return true;
}

FUZZ_TARGET(config, .plugins = "idtech", .make_seeds = make_seeds, .run = run, .quick_rounds = 4000)
