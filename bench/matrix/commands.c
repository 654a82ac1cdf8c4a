/* The rows of the vfs command. Each line writes `out`, and its time includes starting bash. Where
 * the command waits for the drive, the tool is followed by a sync. */
#include "matrix.h"

#include <stdlib.h>

typedef struct Line {
    const char *script;
    const char *check; /* not timed */
} Line;

typedef struct CommandRow {
    const char *device;
    const char *operation;
    InputKind inputs;
    Line ours;
    const char *tool;
    Line theirs;
} CommandRow;

/* $first is a file, and `names` lists them all. next/ is plain/ with a line added to $first. site/
 * has old/ and plain/ as its releases, and each has a player. */
static const char prepare[] =
    "(cd plain; find * -type f) > names; xargs -d '\\n' -a names env -C plain cat > joined;"
    "cp -r plain next; echo new >> \"next/$first\"; tar cf next.tar -C next $(ls next);"
    "zstd -q game.tar; tar cf old.tar -C old $(ls old);"
    "zstd -qq --patch-from old.tar game.tar -o game.patch;"
    "vfs -q publish old old-site; vfs -q update old-site old-player; cp -r old-site site;"
    "vfs -q publish plain site; vfs -q update site player;"
    "find plain site -type f -exec touch -d '1 hour ago' {} +";

#define SAME_TREE "diff -r out plain"
#define SAME_FIRST "cmp out \"plain/$first\""
#define SAME_JOINED "cmp out joined"
#define COUNTS(pattern) "[ $(grep -vc /$ out) = $(grep -c " pattern " names) ]"
#define PAK_UNPACKS "vfs -q -m out extract back; diff -r back plain"
#define PAKS_UNPACK(folder) "vfs -q -m '" folder "/*.vfs' extract back; diff -r back plain"
#define SITE_UNPACKS "vfs -q update out player-back;" PAKS_UNPACK("player-back")
#define PACK_AND_SUM "mkdir out; tar c plain | zstd -6 -T0 | tee out/full | sha256sum > out/sums;"
#define FETCH "curl -q -sSf "
#define WITH_NAMES "xargs -d '\\n' -a names "
#define EXTRACT(source)                                                                            \
    {                                                                                              \
        "vfs -q -m " source " extract out", SAME_TREE                                              \
    }
#define UNTAR(source)                                                                              \
    {                                                                                              \
        "mkdir out; tar xf " source " -C out", SAME_TREE                                           \
    }
#define PUT(filter, tool)                                                                          \
    {                                                                                              \
        filter, "vfs put", LARGE,                                                                  \
            {"vfs -d " filter ":disk put out < joined",                                            \
             tool " -d < out | cmp - joined; cp out our." filter},                                 \
            tool,                                                                                  \
        {                                                                                          \
            tool " < joined > out; sync out .", "cp out their." filter                             \
        }                                                                                          \
    }
#define CAT(filter, tool, whose, label)                                                            \
    {                                                                                              \
        filter, label, LARGE,                                                                      \
            {"vfs -d " filter ":disk cat " whose "." filter " > out", SAME_JOINED}, tool " -d",    \
        {                                                                                          \
            tool " -d < " whose "." filter " > out", SAME_JOINED                                   \
        }                                                                                          \
    }
#define FILTER(filter, tool)                                                                       \
    PUT(filter, tool), CAT(filter, tool, "our", "vfs cat"),                                        \
        CAT(filter, tool, "their", "vfs cat, foreign")

// clang-format off
static const CommandRow command_rows[] = {
    {"tree", "vfs ls -r", SMALL, {"vfs -m plain ls -r > out", COUNTS(".")},
     "find", {"find plain -type f > out", COUNTS(".")}},
    {"tree", "vfs ls -rl", SMALL, {"vfs -m plain ls -rl > out", COUNTS(".")},
     "find", {"find plain -type f -printf '%s %p\\n' > out", COUNTS(".")}},
    {"tree", "vfs ls PATTERN", SMALL, {"vfs -m plain ls '**/*.png' > out", COUNTS("'\\.png$'")},
     "find", {"find plain -name '*.png' > out", COUNTS("'\\.png$'")}},
    {"pak", "vfs ls -r", SMALL, {"vfs -m game.vfs ls -r > out", COUNTS(".")},
     "unzip -Z1", {"unzip -Z1 game.zip > out", COUNTS(".")}},
    {"zip", "vfs ls -r", SMALL, {"vfs -m game.zip ls -r > out", COUNTS(".")},
     "unzip -Z1", {"unzip -Z1 game.zip > out", COUNTS(".")}},
    {"archive, tar", "vfs ls -r", SMALL, {"vfs -m game.tar ls -r > out", COUNTS(".")},
     "tar t", {"tar tf game.tar > out", COUNTS(".")}},

    {"tree", "vfs cat", BOTH, {WITH_NAMES "vfs -m plain cat > out", SAME_JOINED},
     "cat", {WITH_NAMES "env -C plain cat > out", SAME_JOINED}},
    {"pak", "vfs cat", BOTH, {"vfs -m game.vfs cat \"$first\" > out", SAME_FIRST},
     "unzip -p", {"unzip -p game.zip \"$first\" > out", SAME_FIRST}},
    {"zip", "vfs cat", BOTH, {"vfs -m game.zip cat \"$first\" > out", SAME_FIRST},
     "unzip -p", {"unzip -p game.zip \"$first\" > out", SAME_FIRST}},
    {"net", "vfs cat", BOTH, {"vfs -m $url/ cat \"$first\" > out", SAME_FIRST},
     "curl", {"curl -q -sSfg \"$url/${first// /%20}\" > out", SAME_FIRST}},
    {"disk", "vfs put", BOTH, {"vfs -d disk put out --from \"plain/$first\"", SAME_FIRST},
     "cp", {"cp \"plain/$first\" out; sync out .", SAME_FIRST}},
    {"zip", "vfs put", LARGE, {"vfs -d zip:disk put out < joined", "unzip -p out | cmp - joined"},
     "zip", {"zip -q - joined > out; sync out .", NULL}},
    FILTER("lz4", "lz4"), /* the part "streams" has the other three */
    FILTER("bzip2", "bzip2"),

    {"pak", "vfs pack", BOTH, {"vfs -q pack plain out", PAK_UNPACKS},
     "tar | zstd -6 -T0", {"tar c plain | zstd -6 -T0 > out; sync out .", NULL}},
    {"pak v1", "vfs pack", BOTH, {"vfs -q pack plain out --format v1", PAK_UNPACKS},
     "tar c", {"tar cf out plain; sync out .", NULL}},
    {"pak", "vfs pack --base", BOTH, {"vfs -q pack next out --base game.vfs",
      "vfs -q -m game.vfs -m out extract back; diff -r back next"},
     "zstd --patch-from", {"zstd -qq --patch-from game.tar next.tar -o out; sync out .",
      "zstd -d --patch-from game.tar < out | cmp - next.tar"}},
    {"pak, patched", "vfs pack --base", BOTH, {"vfs -q pack plain out --base patched/1.vfs",
      "vfs -q -m patched/1.vfs -m out extract back; diff -r back plain"},
     "zstd -18 --patch-from",
     {"zstd -qq -18 --patch-from old.tar game.tar -o out; sync out .", NULL}},
    {"pak, patched", "vfs extract", BOTH, EXTRACT("'patched/*.vfs'"), "zstd -d --patch-from, tar x",
     {"mkdir out; zstd -d --patch-from old.tar < game.patch | tar x -C out", SAME_TREE}},

    {"update", "vfs publish", BOTH, {"vfs -q publish plain out", SITE_UNPACKS},
     "tar, zstd -6, sha256sum", {PACK_AND_SUM "sync out/* out", NULL}},
    {"update", "publish, again", SMALL, {"cp -rl old-site out; vfs -q publish plain out",
      SITE_UNPACKS},
     "those, zstd -18 --patch-from",
     {PACK_AND_SUM "zstd -qq -18 --patch-from old.tar game.tar -o out/patch; sync out/* out", NULL}},
    {"update", "vfs update", BOTH, {"vfs -q update $top/site out", PAKS_UNPACK("out")},
     "curl, zstd -t", {FETCH "$top/game.tar.zst -o out; zstd -qt < out; sync out .", NULL}},
    {"update", "update, by patch", BOTH, {"cp -rl old-player out; vfs -q update $top/site out",
      PAKS_UNPACK("out")},
     "curl, zstd -d --patch-from",
     {FETCH "$top/game.patch | zstd -d --patch-from old.tar > out; sync out .", "cmp out game.tar"}},
    {"update", "update, no news", SMALL, {"vfs -q update $top/site player", PAKS_UNPACK("player")},
     "curl", {FETCH "$top/site/manifest.txt | cmp - site/manifest.txt", NULL}},

    {"tree", "vfs extract", BOTH, EXTRACT("plain"), "cp -r", {"cp -r plain out", SAME_TREE}},
    {"pak", "vfs extract", BOTH, EXTRACT("game.vfs"), "tar x, zstd", UNTAR("game.tar.zst")},
    {"pak v1", "vfs extract", BOTH, EXTRACT("v1.vfs"), "tar x", UNTAR("game.tar")},
    {"archive, tar", "vfs extract", BOTH, EXTRACT("game.tar"), "tar x", UNTAR("game.tar")},
    {"archive, 7z", "vfs extract", BOTH, EXTRACT("game.7z"),
     "7zz x", {"7zz x -oout game.7z", SAME_TREE}},
    {"zip", "vfs extract", BOTH, EXTRACT("game.zip"),
     "unzip", {"unzip -q game.zip -d out", SAME_TREE}},

    {"pak", "vfs verify", BOTH, {"vfs -q verify game.vfs", NULL},
     "zstd -t", {"zstd -qt game.tar.zst", NULL}},
    {"zip", "vfs verify", BOTH, {"vfs -q verify game.zip", NULL},
     "unzip -t", {"unzip -tq game.zip", NULL}},
    {"archive, 7z", "vfs verify", BOTH, {"vfs -q verify game.7z", NULL},
     "7zz t", {"7zz t game.7z", NULL}},
};
// clang-format on

static void take_turn(const Line *line, bool is_checked, Timing *best)
{
    Timing start = timing_start();
    keep_least(&best->ms, time_script(line->script, NULL)); /* which leaves out its sync */
    keep_least(&best->cpu_ms, cpu_ms() - start.cpu_ms);
    if (is_checked && line->check)
        run_script(line->check);
    run_script("rm -rf out back player-back");
}

void race_commands(const Input *input)
{
    setenv("first", input->games[AS_STORED].files[0].path, 1);
    setenv("url", http_url("plain"), 1);
    setenv("top", http_url("."), 1);
    run_script(prepare);
    for (size_t i = 0; i < sizeof command_rows / sizeof *command_rows; i++) {
        const CommandRow *command = &command_rows[i];
        if (!(command->inputs & input->kind) || !is_wanted(command->device))
            continue;
        Row row = {command->device, command->operation, input->name, .peer = command->tool};
        double start = now_ms();
        for (int round = 0; has_time_for(round, start); round++) {
            take_turn(&command->ours, round == 0, &row.ours);
            take_turn(&command->theirs, round == 0, &row.theirs);
        }
        add_row(row);
    }
}
