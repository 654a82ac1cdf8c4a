/* The cursor, over a file that the test's own source serves from memory. */
#include "test.h"
#include "vfs_cursor.h"

typedef struct Fixture {
    Bytes content;
    size_t read_count;
    bool reads_fail;
    VfsHandle *handle;
    VfsFile *file;
    VfsCursor cursor;
} Fixture;

static VfsStatus open_content(VfsHandle *handle, const char *path)
{
    (void)path;
    ((Fixture *)handle->layer->plugin->context)->handle = handle;
    return VFS_OK;
}

static VfsStatus size_of_content(VfsHandle *handle, uint64_t *out)
{
    *out = ((Fixture *)handle->layer->plugin->context)->content.size;
    return VFS_OK;
}

static VfsStatus read_content(VfsHandle *handle, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    Fixture *fixture = handle->layer->plugin->context;
    fixture->read_count++;
    if (fixture->reads_fail)
        return vfs_fail(handle->host, VFS_ERROR_IO, "the drive was pulled");
    *got = vfs_part_size(fixture->content.size, offset, size);
    if (*got > 0)
        memcpy(buffer, fixture->content.data + offset, *got);
    return VFS_OK;
}

static Fixture *start_cursor(Bytes content)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "content",
                                         .roles = VFS_ROLE_SOURCE,
                                         .open = open_content,
                                         .size = size_of_content,
                                         .read = read_content};
    Fixture *fixture = scratch(sizeof *fixture);
    fixture->content = content;
    Vfs *vfs = start("");
    OK(vfs_add_device(vfs, &device, fixture));
    OK(vfs_open(vfs, "content", "any", VFS_READ, &fixture->file));
    vfs_cursor_start(&fixture->cursor, fixture->handle);
    return fixture;
}

static uint64_t number_at(const uint8_t *bytes, size_t size, bool is_big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * (is_big_endian ? size - 1 - i : i);
    return number;
}

TEST(random_steps_give_what_an_array_holds)
{
    enum {
        LONGEST_STEP = 40000
    };
    Bytes model = make_bytes(TEXTURE_NOISE, 200000, 1);
    Fixture *fixture = start_cursor(model);
    VfsCursor *cursor = &fixture->cursor;
    uint8_t *buffer = scratch(LONGEST_STEP);
    uint64_t seed = 2;
    size_t at = 0;
    for (int round = 0; round < 3000; round++) {
        if (at + 2 * (size_t)LONGEST_STEP > model.size || random_below(&seed, 20) == 0) {
            at = random_below(&seed, model.size - 2 * (size_t)LONGEST_STEP);
            vfs_cursor_seek(cursor, at);
        }
        bool is_big = cursor->is_big_endian = random_below(&seed, 2);
        CHECK_EQUAL(vfs_cursor_u8(cursor), model.data[at]);
        CHECK_EQUAL(vfs_cursor_u16(cursor), number_at(model.data + at + 1, 2, is_big));
        CHECK_EQUAL(vfs_cursor_u32(cursor), number_at(model.data + at + 3, 4, is_big));
        CHECK_EQUAL(vfs_cursor_u64(cursor), number_at(model.data + at + 7, 8, is_big));
        at += 15;
        size_t size = random_below(&seed, round % 10 == 0 ? LONGEST_STEP : 300);
        if (random_below(&seed, 2)) {
            vfs_cursor_read(cursor, buffer, size);
            CHECK(memcmp(buffer, model.data + at, size) == 0);
        } else {
            vfs_cursor_skip(cursor, size);
        }
        at += size;
        CHECK_EQUAL(cursor->offset, at);
    }
    OK(vfs_cursor_status(cursor));
    OK(vfs_close(fixture->file));
}

TEST(a_table_takes_few_reads)
{
    Fixture *fixture = start_cursor(make_bytes(TEXTURE_NOISE, 160000, 1));
    for (int i = 0; i < 40000; i++)
        vfs_cursor_u32(&fixture->cursor);
    OK(vfs_cursor_status(&fixture->cursor));
    CHECK(fixture->read_count < 15);
    OK(vfs_close(fixture->file));
}

TEST(names_end_at_a_nul_or_with_their_field_and_long_ones_stay_too_long)
{
    Bytes content = {memset(scratch(10017), 'x', 10017), 10017};
    memcpy(content.data, "ab\0oldfullone", 14);
    content.data[10014] = '\0';
    Fixture *fixture = start_cursor(content);
    VfsCursor *cursor = &fixture->cursor;
    CHECK_TEXT(vfs_cursor_name(cursor, 6), "ab");
    CHECK_TEXT(vfs_cursor_name(cursor, 4), "full");
    CHECK_TEXT(vfs_cursor_string(cursor), "one");
    CHECK_EQUAL(strlen(vfs_cursor_name(cursor, 5000)), VFS_MAX_PATH_BYTES);
    CHECK_EQUAL(strlen(vfs_cursor_string(cursor)), VFS_MAX_PATH_BYTES);
    CHECK_EQUAL(cursor->offset, 10015);
    OK(vfs_cursor_status(cursor));
    CHECK_TEXT(vfs_cursor_string(cursor), "");
    CHECK_EQUAL(vfs_cursor_status(cursor), VFS_ERROR_DAMAGED);
    OK(vfs_close(fixture->file));
}

TEST(the_first_failure_stays_and_all_after_it_is_zero)
{
    Fixture *fixture = start_cursor(make_bytes(TEXTURE_PROSE, 100, 1));
    VfsCursor *cursor = &fixture->cursor;
    vfs_cursor_skip(cursor, 100);
    OK(vfs_cursor_status(cursor));
    vfs_cursor_skip(cursor, UINT64_MAX);
    vfs_cursor_seek(cursor, 0);
    CHECK_EQUAL(vfs_cursor_u64(cursor), 0);
    CHECK_EQUAL(vfs_cursor_status(cursor), VFS_ERROR_DAMAGED);

    vfs_cursor_start(cursor, fixture->handle);
    fixture->reads_fail = true;
    CHECK_TEXT(vfs_cursor_name(cursor, 8), "");
    vfs_cursor_seek(cursor, 101);
    (void)vfs_fail(cursor->host, VFS_ERROR_IO, "a later failure");
    const char *message = cursor->host->error_text(vfs_cursor_status(cursor));
    CHECK_MENTIONS(message, "the drive was pulled");
    OK(vfs_close(fixture->file));
}
