/* The delta tools, on a tar of each version. They are slow and do not change with libvfs, so each
 * result is kept in a file. */
#include "versions.h"

#include <stdlib.h>

/* On a larger version the slow rivals take many minutes, and bsdiff gigabytes too. */
#define MOST_BYTES_FOR_SLOW_RIVALS 100000000

typedef struct RivalSpec {
    const char *name;
    const char *script;
    bool is_slow;
} RivalSpec;

/* With its worker thread, zstd finds fewer matches in the old version. */
#define ZSTD(level)                                                                                \
    "cd $work; zstd -qqf --single-thread " level " --patch-from old.tar new.tar -o delta"

static const RivalSpec specs[RIVAL_COUNT] = {
    [RIVAL_ZSTD_3] = {"zstd-3", ZSTD("-3"), false},
    [RIVAL_ZSTD_19] = {"zstd-19", ZSTD("-19"), true},
    [RIVAL_XDELTA3] = {"xdelta3",
                       "cd $work; xdelta3 -ef9 -B $(stat -c %s old.tar) -s old.tar new.tar delta",
                       false},
    [RIVAL_BSDIFF] = {"bsdiff", "cd $work; bsdiff old.tar new.tar delta", true}};

/* Times and owners would only make the rivals' patches larger. */
static const char make_tars[] =
    "options='--sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner';"
    "tar c $options -C $old . > $work/old.tar; tar c $options -C $new . > $work/new.tar";

static bool recall(const char *path, Delta *out)
{
    VfsBlob text;
    if (vfs_load(shared_vfs(), "disk", path, &text) != VFS_OK)
        return false;
    char *rest = NULL;
    out->bytes = strtod(text.data, &rest);
    out->cpu_ms = strtod(rest, NULL);
    vfs_blob_free(&text);
    return true;
}

static void remember(const char *path, Delta delta)
{
    char text[NAME_BYTES];
    int bytes = snprintf(text, sizeof text, "%.0f %.0f\n", delta.bytes, delta.cpu_ms);
    must(vfs_save(shared_vfs(), "disk", path, text, (size_t)bytes));
}

void race_rivals(Pair *pair)
{
    bool has_tars = false;
    for (size_t i = 0; i < RIVAL_COUNT; i++) {
        if (specs[i].is_slow && pair->game.total_bytes > MOST_BYTES_FOR_SLOW_RIVALS)
            continue;
        char path[NAME_BYTES];
        (void)snprintf(path, sizeof path, "rivals/%s-%s", pair->name, specs[i].name);
        if (recall(path, &pair->rivals[i]))
            continue;
        if (!has_tars)
            run_script(make_tars);
        has_tars = true;
        pair->rivals[i] = make_delta(pair, specs[i].script, "delta");
        remember(path, pair->rivals[i]);
    }
    run_script("rm -f $work/*.tar $work/delta");
}
