#include "test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAK "paks/game.vfs"

typedef VfsStatus Change(Vfs *vfs, const VfsPackOptions *options, VfsPackSummary *summary);

static VfsStatus add(Vfs *vfs, const char *source, const char *codec)
{
    return vfs_pak_add(vfs, &(VfsPackOptions){.source = source, .output = PAK, .codec = codec},
                       NULL);
}

static VfsStatus remove_path(Vfs *vfs, const char *path)
{
    return vfs_pak_remove(vfs, &(VfsPackOptions){.output = PAK, .paths = &path, .path_count = 1},
                          NULL);
}

static VfsStatus compact(Vfs *vfs)
{
    return vfs_pak_compact(vfs, &(VfsPackOptions){.output = PAK}, NULL);
}

static const char *difference(const TreeModel *model, bool has_names)
{
    Vfs *vfs = NULL;
    OK(vfs_create("vfs.conf", &vfs));
    OK(vfs_mount(vfs, PAK, NULL, NULL));
    OK(vfs_verify(vfs, NULL, PAK));
    const char *found = text("%s", model_difference(vfs, NULL, model, has_names));
    vfs_destroy(vfs);
    return found;
}

/* Picks a change that should succeed, and applies it to the model. */
static Change *plan(TreeModel *model, uint64_t *seed, bool has_names, VfsPackOptions *options)
{
    size_t action = random_below(seed, 6);
    const ModelEntry *some =
        model->count ? &model->entries[random_below(seed, model->count)] : NULL;
    if (action == 0)
        return vfs_pak_compact;
    if (action < 3 && some && (has_names || some->content.data)) {
        options->paths = memcpy(scratch(sizeof some->path), &some->path, sizeof some->path);
        options->path_count = 1;
        model_remove(model, some->path);
        return vfs_pak_remove;
    }
    TreeModel added = {0};
    model_edit(&added, seed, 4);
    if (some)
        model_put(&added, some->path, some->content);
    for (size_t i = 0; i < model->count; i++) {
        const ModelEntry *clash = model_find(&added, model->entries[i].path);
        if (clash && !clash->content.data != !model->entries[i].content.data)
            model_remove(&added, clash->path);
    }
    for (size_t i = 0; i < added.count; i++)
        model_put(model, added.entries[i].path, added.entries[i].content);
    model_write(&added, options->source = text("added-%zu", (size_t)*seed));
    options->codec = built_codecs()[random_below(seed, 2) && built_codecs()[0]];
    return vfs_pak_add;
}

static void run_and_kill(Vfs *vfs, Change *change, const VfsPackOptions *options, size_t delay_us)
{
    pid_t child = fork();
    if (child == 0)
        _exit(change(vfs, options, NULL) != VFS_OK);
    CHECK(child > 0);
    usleep((useconds_t)delay_us);
    int status = 0;
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) || WEXITSTATUS(status) == 0);
}

TEST(random_changes_with_kills_in_between_leave_the_old_pak_or_the_new)
{
    for (uint64_t round = 0; round < 3; round++) {
        uint64_t seed = round;
        bool has_names = round > 0;
        TreeModel model = {0};
        Vfs *vfs = start("[device throttle]\nlatency_ms = 1\n");
        model_edit(&model, &seed, 10);
        model_write(&model, text("source-%d", (int)round));
        OK(vfs_pack(vfs,
                    &(VfsPackOptions){.source = text("source-%d", (int)round),
                                      .output = PAK,
                                      .no_names = !has_names},
                    NULL));
        for (int step = 0; step < 30; step++) {
            TreeModel before = model;
            VfsPackOptions options = {.output = PAK, .threads = 1};
            Change *change = plan(&model, &seed, has_names, &options);
            options.devices = "throttle:disk"; /* so that a kill can fall between any two writes */
            run_and_kill(vfs, change, &options, random_below(&seed, 30000));
            options.devices = NULL;
            if (*difference(&model, has_names)) {
                CHECK_TEXT(difference(&before, has_names), "");
                OK(change(vfs, &options, NULL));
                CHECK_TEXT(difference(&model, has_names), "");
            }
        }
    }
}

TEST(a_failure_at_each_step_of_a_change_leaves_the_old_pak_or_the_new)
{
    uint64_t seed = 7;
    TreeModel model = {0};
    model_edit(&model, &seed, 10);
    model_write(&model, "source");
    Vfs *vfs = start("");
    OK(pack(vfs, "source", PAK, NULL));
    for (int step = 0; step < 8; step++) {
        TreeModel before = model;
        VfsPackOptions options = {.output = PAK, .devices = "fault:disk", .threads = 1};
        Change *change = plan(&model, &seed, true, &options);
        for (int at = 1; *difference(&model, true) || at == 1; at++) {
            CHECK_TEXT(difference(&before, true), "");
            OK(vfs_set_option(vfs, "fault", "operations", "write, commit"));
            OK(vfs_set_option(vfs, "fault", "at", text("%d", at)));
            CHECK((change(vfs, &options, NULL) != VFS_OK) >= (at == 1));
            CHECK(at < 50);
        }
    }
}

TEST(running_readers_keep_their_view_through_every_change)
{
    put_text("old/file", "old");
    put_text("old/gone", "gone");
    put_text("new/file", "new");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", PAK, NULL));
    OK(vfs_mount(vfs, PAK, NULL, NULL));
    OK(add(vfs, "new", NULL));
    OK(remove_path(vfs, "\\gone"));
    OK(vfs_mount(vfs, PAK, &(VfsMountOptions){.at = "later"}, NULL));
    OK(compact(vfs));
    CHECK_TEXT(walk(vfs, NULL), "file gone later/ later/file");
    CHECK_TEXT(load(vfs, NULL, "file"), "old");
    CHECK_TEXT(load(vfs, NULL, "later/file"), "new");
}

static bool try_other_writers(void *context, const VfsPackProgress *progress)
{
    (void)progress;
    FAILS(add(context, "more", NULL), BUSY, "cannot add|game.vfs|another writer");
    FAILS(remove_path(context, "file"), BUSY, "another writer");
    FAILS(compact(context), BUSY, "another writer");
    return true;
}

TEST(a_second_writer_is_refused)
{
    put_text("source/file", "");
    put_text("more/other", "other");
    Vfs *vfs = start("");
    OK(pack(vfs, "source", PAK, NULL));
    VfsPackOptions options = {
        .source = "more", .output = PAK, .progress = try_other_writers, .context = start("")};
    OK(vfs_pak_add(vfs, &options, NULL));
    OK(vfs_pak_compact(vfs, &options, NULL));
    CHECK_TEXT(SHELL("vfs -m " PAK " ls"), "file\nother\n");
}

TEST(a_change_that_cannot_be_made_or_changes_nothing_leaves_the_bytes_alone)
{
    put_text("source/folder/file", "content");
    put_text("clash/folder", "");
    Vfs *vfs = start("");
    OK(pack(vfs, "source", PAK, NULL));
    SHELL("cp " PAK " before && vfs pack clash patch.vfs --base " PAK);
    OK(add(vfs, "source", NULL));
    FAILS(add(vfs, "clash", NULL), EXISTS, "clash/folder: the pak has a folder of that name");
    FAILS(add(vfs, "absent", NULL), NOT_FOUND, "absent");
    FAILS(remove_path(vfs, "/"), BAD_PATH, "root");
    CHECK_MENTIONS(shell("vfs remove " PAK " folder/file absent").err, "absent: not found");
    CHECK_MENTIONS(shell("vfs add patch.vfs source").err, "is a patch");
    CHECK_MENTIONS(shell("vfs add absent.vfs source").err, "absent.vfs: not found");
    FAILS(add(vfs, "source/folder/file", NULL), FORMAT, "must be a folder");
    SHELL("cmp before " PAK);
    SHELL("vfs pack source " PAK " --no-names && cp " PAK " before && vfs add " PAK " source && "
          "cmp before " PAK);
    CHECK_MENTIONS(
        shell("mkdir source/new && vfs -q add " PAK " source && vfs -m " PAK " cat new").err,
        "is a folder");
}

TEST(compacting_frees_bytes_and_codecs_and_patches_still_apply)
{
    NEEDS("lzma");
    Bytes big = make_bytes(TEXTURE_PROSE, 500000, 1);
    put_text("source/kept", "kept");
    put_bytes("more/big", big.data, big.size);
    put_text("new/kept", "patched");
    SHELL("vfs pack source " PAK " --codec none && vfs add " PAK " more --codec lzma");
    CHECK_MENTIONS(SHELL("vfs info " PAK), "lzma|in place");
    SHELL("vfs remove " PAK " big && vfs pack new paks/a.vfs --base " PAK " && vfs compact " PAK);
    CHECK_MENTIONS(SHELL("vfs info " PAK), "codecs:         none");
    CHECK(get_bytes(PAK).size < 1200);
    CHECK_TEXT(SHELL("vfs -m 'paks/*' cat kept"), "patched");
}

TEST(any_flipped_byte_or_cut_of_a_changed_pak_is_found_and_never_gives_the_older_index)
{
    put_text("old/file", "old");
    put_text("old/gone", "gone");
    put_text("new/file", "new");
    Vfs *vfs = start("");
    OK(pack(vfs, "old", PAK, "none"));
    OK(remove_path(vfs, "gone"));
    OK(add(vfs, "new", NULL));
    Bytes bytes = get_bytes(PAK);
    for (size_t i = 0; i < 2 * bytes.size; i++) {
        if (sweep_skips())
            continue;
        bool cuts = i >= bytes.size;
        size_t at = cuts ? i - bytes.size : i;
        bytes.data[at] ^= 1;
        overwrite(PAK, bytes.data, cuts ? at : bytes.size);
        bytes.data[at] ^= 1;
        CHECK(vfs_verify(vfs, NULL, PAK) != VFS_OK);
        VfsMount *mount = NULL;
        if (vfs_mount(vfs, PAK, NULL, &mount) != VFS_OK)
            continue;
        CHECK(strcmp(load(vfs, NULL, "file"), "old") != 0);
        CHECK(strcmp(load(vfs, NULL, "gone"), "gone") != 0);
        OK(vfs_unmount(vfs, mount));
    }
}

TEST(an_encrypted_pak_is_changed_only_through_its_stack)
{
    NEEDS("crypto");
    put_text("source/file", "old");
    put_text("more/other", "other");
    write_config("[device crypto]\nkey_file = key\n");
    SHELL("vfs keygen key && vfs -d crypto:disk pack source p.vfs");
    CHECK_MENTIONS(shell("vfs add p.vfs more").err, "stored through crypto");
    SHELL("vfs -d crypto:disk add p.vfs more && vfs -d crypto:disk remove p.vfs file && "
          "vfs -d crypto:disk compact p.vfs && ! grep -qa other p.vfs");
    CHECK_TEXT(SHELL("vfs -m p.vfs ls"), "other\n");
}
