/* What must hold of any file or archive, however odd its bytes. */
#include "fuzz.h"
#include "vfs_bytes.h"

/* A small input can stand for any amount of content, so only this much of it is looked at. */
#define MAX_FILE_BYTES ((size_t)1 << 20)
#define MAX_ARCHIVE_BYTES ((uint64_t)4 << 20)
#define MAX_ENTRIES 200
#define FIRST_READ_BYTES 4096
#define PIECE_COUNT 3
#define BATCH_COUNT 6

/* A file as the plain calls gave it. */
typedef struct Sample {
    const char *path;
    VfsStatus status;
    Bytes content;
    uint8_t *buffer; /* to load it into again */
} Sample;

typedef struct Survey {
    Vfs *vfs;
    bool is_patch;
    size_t entry_count;
    uint64_t content_bytes;
    const char *failure; /* the first, or NULL */
    const char *missing; /* the same, of a listed name that is not found */
    Sample samples[BATCH_COUNT];
    size_t sample_count;
} Survey;

static bool ends_with(const char *message, const char *end)
{
    size_t bytes = strlen(message);
    return bytes >= strlen(end) && strcmp(message + bytes - strlen(end), end) == 0;
}

bool fuzz_ok(VfsStatus status)
{
    /* The core's words for a status that came with no message. */
    static const char *const vague[] = {
        "no error",          ": the data is damaged",      ": is not in the expected format",
        ": exceeds a limit", "the configuration is wrong", ": out of memory"};
    if (status == VFS_OK)
        return true;
    const char *message = vfs_last_error();
    CHECK(message[0] != '\0');
    for (size_t i = 0; i < COUNT(vague); i++)
        if (ends_with(message, vague[i]))
            test_fail(__FILE__, __LINE__, "no cause is named in \"%s\"", message);
    return false;
}

/* ---- A file ---- */

/* From the start, in ever larger reads. After a failure `out` has what came before it. */
static VfsStatus read_in_order(VfsFile *file, Bytes *out)
{
    *out = (Bytes){scratch(0), 0};
    for (size_t capacity = FIRST_READ_BYTES; capacity <= MAX_FILE_BYTES; capacity *= 4) {
        size_t got = 0;
        out->data = memcpy(scratch(capacity), out->data, out->size);
        VfsStatus status = vfs_read(file, out->data + out->size, capacity - out->size, &got);
        if (status != VFS_OK || (out->size += got) < capacity)
            return status;
    }
    return VFS_OK;
}

/* Damage may show in one way of reading and not in another, but no two may give different bytes. */
static void check_pieces(VfsFile *file, Bytes content, bool is_whole)
{
    uint64_t seed = content.size;
    for (int i = 0; i < PIECE_COUNT; i++) {
        size_t offset = random_below(&seed, content.size + 1);
        size_t size = 1 + random_below(&seed, content.size + 1);
        size_t known = size < content.size - offset ? size : content.size - offset;
        uint8_t *piece = scratch(size);
        size_t got = 0;
        if (fuzz_ok(vfs_read_at(file, offset, piece, size, &got)) && is_whole)
            CHECK(got == known && memcmp(piece, content.data + offset, known) == 0);
    }
}

static void check_whole(Vfs *vfs, const char *devices, const char *path, VfsFile *file,
                        Bytes content)
{
    uint64_t size = 0;
    VfsStat stat;
    VfsBlob blob;
    const void *mapped = NULL;
    size_t mapped_bytes = 0;
    OK(vfs_size(file, &size));
    CHECK_EQUAL(size, content.size);
    OK(vfs_stat(vfs, devices, path, &stat));
    CHECK(stat.kind == VFS_KIND_FILE && stat.size == content.size);
    OK(vfs_load(vfs, devices, path, &blob));
    CHECK(blob.size == content.size && memcmp(blob.data, content.data, blob.size) == 0);
    vfs_blob_free(&blob);
    if (fuzz_ok(vfs_map(file, &mapped, &mapped_bytes)))
        CHECK(mapped_bytes == content.size && (!size || memcmp(mapped, content.data, size) == 0));
}

/* Whatever size it claims, this must stay within the limit on memory. */
static void load_damaged(Vfs *vfs, const char *devices, const char *path)
{
    VfsBlob blob;
    (void)fuzz_ok(vfs_load(vfs, devices, path, &blob));
    vfs_blob_free(&blob);
}

VfsStatus fuzz_check_file(Vfs *vfs, const char *devices, const char *path, Bytes *content)
{
    VfsFile *file = NULL;
    Bytes bytes = {scratch(0), 0};
    VfsPosition position;
    (void)vfs_locate(vfs, devices, path, &position);
    VfsStatus status = vfs_open(vfs, devices, path, VFS_READ, &file);
    if (fuzz_ok(status)) {
        bool is_whole =
            fuzz_ok(status = read_in_order(file, &bytes)) && bytes.size < MAX_FILE_BYTES;
        check_pieces(file, bytes, is_whole);
        if (is_whole)
            check_whole(vfs, devices, path, file, bytes);
        else if (status != VFS_OK)
            load_damaged(vfs, devices, path);
    }
    vfs_discard(file);
    if (content)
        *content = bytes;
    return status;
}

/* ---- An archive ---- */

static void take_fact(void *context, const char *label, const char *value)
{
    (void)context;
    CHECK(label[0] != '\0' && strlen(value) < SIZE_MAX);
}

static void note(Survey *survey, const char *path, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    const char *failure = text("%s, with status %d (%s)", path, status, vfs_last_error());
    survey->failure = survey->failure ? survey->failure : failure;
    if (status == VFS_ERROR_NOT_FOUND && !survey->missing)
        survey->missing = failure;
}

static bool is_too_large(const Survey *survey)
{
    return survey->entry_count > MAX_ENTRIES || survey->content_bytes > MAX_ARCHIVE_BYTES;
}

static VfsStatus survey_file(Survey *survey, const char *path)
{
    Bytes content;
    VfsStatus status = fuzz_check_file(survey->vfs, NULL, path, &content);
    survey->content_bytes += content.size < MAX_FILE_BYTES ? content.size : MAX_ARCHIVE_BYTES + 1;
    if (survey->sample_count < BATCH_COUNT && content.size < MAX_FILE_BYTES)
        survey->samples[survey->sample_count++] = (Sample){text("%s", path), status, content, NULL};
    return status;
}

static void compare_sample(void *context, VfsResult *result)
{
    const Sample *sample = context;
    if (sample->status != VFS_OK)
        return;
    CHECK_TEXT(result->error ? result->error : "", "");
    CHECK(result->size == sample->content.size &&
          memcmp(sample->buffer, sample->content.data, result->size) == 0);
}

/* A batch is sorted and merged by where the archive says that its files are. It runs on this
 * thread, so that an input always takes the same way. */
static void check_batch(Survey *survey)
{
    VfsRequest requests[BATCH_COUNT];
    for (size_t i = 0; i < survey->sample_count; i++) {
        Sample *sample = &survey->samples[i];
        size_t size = sample->content.size + FIRST_READ_BYTES;
        sample->buffer = scratch(size);
        requests[i] = (VfsRequest){.path = sample->path,
                                   .buffer = sample->buffer,
                                   .size = size,
                                   .done = compare_sample,
                                   .context = sample};
    }
    VfsQueue *queue = NULL;
    OK(vfs_set_workers(survey->vfs, 0, NULL, NULL));
    OK(vfs_queue_create(survey->vfs, &queue));
    OK(vfs_submit(queue, requests, survey->sample_count, NULL));
    while (vfs_work(survey->vfs))
        continue;
    CHECK_EQUAL(vfs_poll(queue, 0), 0);
    vfs_queue_destroy(queue);
}

static VfsStatus visit(void *context, const char *path, VfsKind kind)
{
    Survey *survey = context;
    VfsStat stat;
    VfsStatus status = kind == VFS_KIND_FILE ? survey_file(survey, path)
                                             : vfs_stat(survey->vfs, NULL, path, &stat);
    if (kind == VFS_KIND_FOLDER && fuzz_ok(status) && stat.kind != VFS_KIND_FOLDER)
        status = VFS_ERROR_NOT_FOLDER;
    note(survey, path, status);
    survey->entry_count++;
    return is_too_large(survey) ? VFS_ERROR_CANCELLED : VFS_OK;
}

static void survey_tree(Survey *survey, const char *const *paths)
{
    VfsStatus status = vfs_walk(survey->vfs, NULL, "", visit, survey);
    if (!fuzz_ok(status) && status != VFS_ERROR_UNSUPPORTED) /* it has no names */
        note(survey, "the walk", status);
    for (; paths && *paths && !is_too_large(survey); paths++)
        if ((status = survey_file(survey, *paths)) == VFS_ERROR_DAMAGED)
            note(survey, *paths, status);
}

/* After some lookups the tree goes by a layer's listing, which in a forged pak may disagree with
 * its entries. That must not happen halfway through the reading of a file. */
static void settle_name_index(Vfs *vfs, size_t archive_bytes)
{
    VfsStat stat;
    for (size_t i = 0; i <= archive_bytes / 64; i++)
        (void)vfs_stat(vfs, NULL, "absent", &stat);
}

bool fuzz_check_archive(Vfs *vfs, const FuzzArchive *archive, Bytes input)
{
    Survey survey = {.vfs = vfs, .is_patch = archive->is_patch};
    VfsMountOptions options = {.struct_size = sizeof options, .devices = archive->devices};
    OK(vfs_save(vfs, "memory", "input", input.data, input.size));
    (void)fuzz_ok(vfs_describe(vfs, archive->devices, "input", take_fact, NULL));
    if (!fuzz_ok(vfs_mount(vfs, "input", &options, NULL)))
        return false;
    if (archive->is_patch)
        settle_name_index(vfs, input.size);
    survey_tree(&survey, archive->paths);
    if (survey.sample_count > 0)
        check_batch(&survey);
    if (is_too_large(&survey))
        return true;
    if (survey.missing && !archive->may_list_missing)
        test_fail(__FILE__, __LINE__, "it lists, and does not find, %s", survey.missing);
    const char *failure = archive->is_patch ? survey.missing : survey.failure;
    if (fuzz_ok(vfs_verify(vfs, archive->devices, "input")) && failure)
        test_fail(__FILE__, __LINE__, "it verifies, and fails at %s", failure);
    return true;
}
