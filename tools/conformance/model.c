/* Makes seeded random changes to a few paths, and compares the stack with a plain model. */
#include "trial.h"

#define STEP_COUNT 150
#define LARGEST_BYTES 9000

/* Every path that can exist: each top name, then with each name in it, then with a name in that. */
static const char *const names[] = {"a",  "a/a",  "a/a/a",  "a/ab",  "a/ab/a",
                                    "ab", "ab/a", "ab/a/a", "ab/ab", "ab/ab/a",
                                    "b",  "b/a",  "b/a/a",  "b/ab",  "b/ab/a"};
#define PATH_COUNT COUNT(names)
#define PATHS_PER_TOP 5

typedef struct Node {
    VfsKind kind; /* 0 if there is nothing */
    Span content;
} Node;

typedef struct Model {
    Trial *trial;
    const char *paths[PATH_COUNT];
    Node nodes[PATH_COUNT];
    bool has_folders;
    bool can_list;
} Model;

static bool is_under(size_t inner, size_t outer)
{
    return inner != outer && vfs_path_inside(names[inner], names[outer]);
}

static size_t depth_of(size_t index)
{
    size_t depth = 0;
    for (size_t i = 0; i < PATH_COUNT; i++)
        depth += is_under(index, i);
    return depth;
}

static bool is_under_file(const Model *model, size_t index)
{
    for (size_t i = 0; i < PATH_COUNT; i++)
        if (is_under(index, i) && model->nodes[i].kind == VFS_KIND_FILE)
            return true;
    return false;
}

static size_t child_count(const Model *model, size_t index)
{
    size_t count = 0;
    for (size_t i = 0; i < PATH_COUNT; i++)
        count += model->nodes[i].kind && is_under(i, index) && depth_of(i) == depth_of(index) + 1;
    return count;
}

static void put_node(Model *model, size_t index, Node node)
{
    for (size_t i = 0; i < PATH_COUNT; i++)
        if (is_under(index, i))
            model->nodes[i].kind = VFS_KIND_FOLDER;
    model->nodes[index] = node;
}

/* Returns whether the change was made. One that is declined must change nothing. */
static bool is_made(const Model *model, VfsStatus status, bool is_allowed)
{
    if (is_declined(status))
        return false;
    if (is_allowed)
        return must_succeed(model->trial, status, "it");
    must_refuse(model->trial, status, "it should have failed, but");
    return false;
}

/* A file is a run of the samples, so an append goes on with the bytes that follow there. */
static void write_file(Model *model, size_t index, unsigned mode)
{
    Trial *trial = model->trial;
    Node old = model->nodes[index];
    size_t variant = (size_t)(trial_random(trial) % 100);
    Span added = trial_sample(trial, variant, (size_t)(trial_random(trial) % LARGEST_BYTES));
    Span whole = added;
    if (mode == VFS_APPEND && old.kind == VFS_KIND_FILE) {
        added.bytes = old.content.bytes + old.content.size;
        whole = (Span){old.content.bytes, old.content.size + added.size};
    }
    VfsStatus status = try_saving(trial, model->paths[index], mode, added);
    bool is_taken = old.kind == VFS_KIND_FOLDER || (old.kind && (mode & VFS_CREATE_ONLY));
    /* The folders above a file that was declined may have been made. */
    if (is_declined(status) && depth_of(index) > 0)
        decide(trial, VERDICT_SKIPPED, "%s", vfs_last_error());
    if (is_made(model, status, !is_taken && !is_under_file(model, index)))
        put_node(model, index, (Node){VFS_KIND_FILE, whole});
}

static void make_folder(Model *model, size_t index)
{
    Trial *trial = model->trial;
    bool is_allowed = model->nodes[index].kind != VFS_KIND_FILE && !is_under_file(model, index);
    if (is_made(model, vfs_make_folder(trial->vfs, trial->devices, model->paths[index]),
                is_allowed))
        put_node(model, index, (Node){.kind = VFS_KIND_FOLDER});
}

static void remove_path(Model *model, size_t index)
{
    Trial *trial = model->trial;
    bool is_allowed = model->nodes[index].kind && child_count(model, index) == 0;
    if (is_made(model, vfs_remove(trial->vfs, trial->devices, model->paths[index]), is_allowed))
        model->nodes[index].kind = 0;
}

/* Paths of one depth have the same names under them, in the same order. */
static void rename_path(Model *model, size_t from, size_t to)
{
    Trial *trial = model->trial;
    VfsKind kind = model->nodes[from].kind;
    VfsKind replaced = model->nodes[to].kind;
    if (from == to || is_under(to, from) ||
        (kind == VFS_KIND_FOLDER && depth_of(from) != depth_of(to)))
        return;
    bool has_room = !replaced || (kind == VFS_KIND_FILE && replaced == VFS_KIND_FILE);
    VfsStatus status = vfs_rename(trial->vfs, trial->devices, model->paths[from], model->paths[to]);
    if (!is_made(model, status, kind && has_room && !is_under_file(model, to)))
        return;
    for (size_t i = from; i < PATH_COUNT && (i == from || is_under(i, from)); i++) {
        if (model->nodes[i].kind)
            put_node(model, to + i - from, model->nodes[i]);
        model->nodes[i].kind = 0;
    }
}

static void compare_path(const Model *model, size_t index)
{
    Trial *trial = model->trial;
    const Node *node = &model->nodes[index];
    const char *path = model->paths[index];
    if (is_under_file(model, index) || (!model->has_folders && depth_of(index) > 0))
        return;
    if (node->kind == VFS_KIND_FILE)
        step_expect(trial, path, node->content);
    else if (node->kind == VFS_KIND_FOLDER)
        step_expect_folder(trial, path);
    else
        step_expect_none(trial, path);
    if (node->kind && model->can_list)
        step_expect_listed(trial, path, node->kind);
    if (node->kind == VFS_KIND_FOLDER && model->can_list)
        step_expect_count(trial, path, child_count(model, index));
}

static size_t pick_path(const Model *model)
{
    size_t index = (size_t)(trial_random(model->trial) % PATH_COUNT);
    return model->has_folders ? index : index - index % PATHS_PER_TOP;
}

/* Gives the rule that the step tries. */
static const char *change(Model *model, size_t index, size_t other)
{
    switch (trial_random(model->trial) % 10) {
    case 0: write_file(model, index, VFS_WRITE); return "writing";
    case 1: write_file(model, index, VFS_APPEND); return "appending to";
    case 2: write_file(model, index, VFS_WRITE | VFS_CREATE_ONLY); return "creating";
    case 3: make_folder(model, index); return "making the folder";
    case 4:
    case 5:
    case 6: rename_path(model, index, other); return "renaming";
    default: remove_path(model, index); return "removing";
    }
}

static void take_step(Model *model, int number)
{
    Trial *trial = model->trial;
    size_t index = pick_path(model);
    size_t other = pick_path(model);
    Node before[PATH_COUNT];
    memcpy(before, model->nodes, sizeof before);
    const char *action = change(model, index, other);
    /* Looking at every path only now and then keeps the run short on a slow device. */
    for (size_t i = 0; i < PATH_COUNT; i++) {
        bool is_named =
            vfs_path_inside(names[index], names[i]) || vfs_path_inside(names[other], names[i]);
        if (is_named || before[i].kind != model->nodes[i].kind || number % 10 == 0)
            compare_path(model, i);
    }
    if (trial->verdict != VERDICT_BROKEN)
        return;
    char finding[sizeof trial->finding];
    memcpy(finding, trial->finding, sizeof finding);
    trial->verdict = VERDICT_KEPT;
    decide(trial, VERDICT_BROKEN, "at step %d, %s %s: %s", number, action, model->paths[index],
           finding);
}

static void check_model(Trial *trial)
{
    Model model = {.trial = trial, .can_list = try_listing(trial, "") == VFS_OK};
    for (size_t i = 0; i < PATH_COUNT; i++)
        model.paths[i] = trial_path(trial, names[i]);
    make_folder(&model, 0);
    model.has_folders = model.nodes[0].kind == VFS_KIND_FOLDER;
    for (int number = 1; number <= STEP_COUNT && goes_on(trial); number++)
        take_step(&model, number);
}

const Rule model_rules[] = {
    {"each change in a random series does what it says, and no more",
     "A call that fails must change nothing, and one that succeeds only its own paths. Look for "
     "state that an earlier call left behind. The series is the same in each run.",
     .check = check_model},
    {0},
};
