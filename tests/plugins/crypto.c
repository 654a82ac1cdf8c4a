#include "test.h"
#include "vfs_bytes.h"

#include <malloc.h>
#include <pthread.h>

/* From docs/formats/crypto.md. */
#define HEADER_BYTES 64
#define SEALED_BYTES (4096 + 16)

static const char *const both[] = {"crypto:disk", "signed:disk"};

TEST(a_wrong_key_a_plain_file_and_a_damaged_file_each_say_so)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    Bytes content = make_bytes(TEXTURE_PROSE, 1000, 1);
    put_bytes("files/plain", content.data, content.size);
    put_text("files/empty", "");
    OK(vfs_make_key(vfs, "other.key", NULL));
    OK(vfs_make_key(vfs, "other-sign.key", "other.pub"));
    for (size_t i = 0; i < COUNT(both); i++) {
        VfsBlob blob;
        OK(vfs_save(vfs, both[i], "good", content.data, content.size));
        Bytes stored = get_bytes("files/good");
        stored.data[500] ^= 1;
        put_bytes("files/bad", stored.data, stored.size);
        FAILS(vfs_load(vfs, both[i], "plain", &blob), FORMAT,
              i ? "is not signed" : "is not encrypted");
        FAILS(vfs_load(vfs, both[i], "empty", &blob), FORMAT,
              i ? "is not signed" : "is not encrypted");
        FAILS(vfs_load(vfs, both[i], "bad", &blob), DAMAGED, "bad: |is damaged");
        OK(vfs_set_option(vfs, i ? "signed" : "crypto", "key_file", i ? "other.pub" : "other.key"));
        FAILS(vfs_load(vfs, both[i], "good", &blob), KEY, "good: wrong key");
    }
}

static void check_refused(Vfs *vfs, const char *devices, Bytes content)
{
    static uint8_t buffer[100000];
    VfsFile *file = NULL;
    size_t got = 0;
    memset(buffer, 0, content.size);
    VfsStatus status = vfs_open(vfs, devices, "file", VFS_READ, &file);
    if (status == VFS_OK)
        status = vfs_read(file, buffer, sizeof buffer, &got);
    vfs_close(file);
    CHECK(status == VFS_ERROR_DAMAGED || status == VFS_ERROR_FORMAT);
    size_t forged_bytes = 0; /* even a failed read must leave none in the buffer */
    for (size_t i = 0; i < content.size; i++)
        forged_bytes += buffer[i] != 0 && buffer[i] != content.data[i];
    CHECK_EQUAL(forged_bytes, 0);
}

TEST(every_flip_and_every_cut_is_refused)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    for (size_t i = 0; i < COUNT(both); i++) {
        Bytes content = make_bytes(TEXTURE_PROSE, i ? 33000 : 8192, 1);
        OK(vfs_save(vfs, both[i], "file", content.data, content.size));
        Bytes stored = get_bytes("files/file");
        /* Checking a signature takes milliseconds, so a signed file's content is only sampled. */
        for (size_t at = 0; at < stored.size; at++) {
            if (sweep_skips())
                continue;
            if (i > 0 && at > 20 && at < content.size && at % 997 != 0)
                continue;
            stored.data[at] ^= (uint8_t)(1 << at % 8);
            overwrite("files/file", stored.data, stored.size);
            check_refused(vfs, both[i], content);
            stored.data[at] ^= (uint8_t)(1 << at % 8);
            overwrite("files/file", stored.data, at);
            check_refused(vfs, both[i], content);
        }
        overwrite("files/file", stored.data, stored.size + 1);
        check_refused(vfs, both[i], content);
    }
}

TEST(a_degenerate_key_or_signature_is_an_error_and_no_abort)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    OK(save(vfs, "signed:disk", "good", "content"));
    /* The first byte, the next 30 and the last: 0, 1, -1, the modulus, and all ones. */
    const uint8_t numbers[][3] = {{0, 0, 0},          {1, 0, 0},          {0, 0, 0x80},
                                  {0xEC, 0xFF, 0x7F}, {0xED, 0xFF, 0x7F}, {0xFF, 0xFF, 0xFF}};
    OK(vfs_set_option(vfs, "odd", "type", "signed"));
    for (size_t i = 0; i < COUNT(numbers); i++) {
        uint8_t number[32];
        memset(number, numbers[i][1], sizeof number);
        number[0] = numbers[i][0];
        number[31] = numbers[i][2];
        /* In place of any of the key and the signature's two halves. */
        for (size_t fields = 1; fields < 8; fields++) {
            Bytes stored = get_bytes("files/good");
            for (size_t field = 0; field < 3; field++)
                if (fields >> field & 1)
                    memcpy(stored.data + stored.size - 32 * (field + 1), number, sizeof number);
            put_bytes("files/bad", stored.data, stored.size);
            CHECK_MENTIONS(load(vfs, "signed:disk", "bad"), "is damaged");
        }
        char hex[2 * sizeof number + 1];
        vfs_to_hex(number, sizeof number, hex);
        OK(vfs_set_option(vfs, "odd", "key", hex));
        CHECK_MENTIONS(load(vfs, "odd:disk", "good"), "odd.key is not a public key");
    }
}

TEST(reordered_dropped_repeated_and_spliced_chunks_are_refused)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    Bytes content = make_bytes(TEXTURE_PROSE, 4 * 4096, 1);
    OK(vfs_save(vfs, "crypto:disk", "twin", content.data, content.size));
    OK(vfs_save(vfs, "crypto:disk", "file", content.data, content.size));
    Bytes ours = get_bytes("files/file");
    Bytes twin = get_bytes("files/twin");
    uint8_t *forged = memcpy(scratch(2 * ours.size), ours.data, HEADER_BYTES);
    /* Digits are the file's own chunks, and letters those of another with the same content. */
    const char *const orders[] = {"1023",  "0132", "023",  "012", "01123",
                                  "01233", "0b23", "abcd", "0123"};
    for (size_t i = 0; i < COUNT(orders); i++) {
        size_t size = HEADER_BYTES;
        for (const char *chunk = orders[i]; *chunk; chunk++, size += SEALED_BYTES)
            memcpy(forged + size,
                   *chunk >= 'a' ? twin.data + HEADER_BYTES + (*chunk - 'a') * SEALED_BYTES
                                 : ours.data + HEADER_BYTES + (*chunk - '0') * SEALED_BYTES,
                   SEALED_BYTES);
        overwrite("files/file", forged, size);
        if (i + 1 < COUNT(orders))
            check_refused(vfs, "crypto:disk", content);
    }
    CHECK(holds(vfs, "crypto:disk", "file", content));
}

TEST(append_and_update_encrypt_everything_afresh)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    Bytes content = make_bytes(TEXTURE_PROSE, 10000, 1);
    OK(vfs_save(vfs, "crypto:disk", "file", content.data, content.size));
    for (unsigned mode = VFS_APPEND; mode <= VFS_UPDATE; mode *= 2) {
        Bytes before = get_bytes("files/file");
        VfsFile *file = NULL;
        OK(vfs_open(vfs, "crypto:disk", "file", mode, &file));
        OK(vfs_write(file, "x", 1));
        OK(vfs_close(file));
        Bytes after = get_bytes("files/file");
        for (size_t at = 16; at + 16 < before.size; at += 16)
            CHECK(memcmp(before.data + at, after.data + at, 16) != 0);
        CHECK(!memmem(after.data, after.size, "goblin", 6));
    }
}

TEST(keygen_makes_a_private_file_and_never_overwrites_one)
{
    NEEDS("crypto");
    CHECK_TEXT(SHELL("umask 022; vfs keygen a && vfs keygen --sign b && stat -c %a a b b.pub"),
               "600\n600\n644\n");
    const char *key = get_text("a");
    CHECK_MENTIONS(shell("vfs keygen a").err, "a: already exists");
    CHECK_MENTIONS(shell("touch c.pub; vfs keygen --sign c").err, "c.pub: already exists");
    CHECK_TEXT(get_text("a"), key);
    CHECK(!exists("c"));
}

TEST(a_key_can_come_from_a_pipe)
{
    NEEDS("crypto");
    write_config("");
    SHELL("vfs keygen key && echo saved | vfs -d crypto:disk -o crypto.key_file=key put save");
    CHECK_TEXT(SHELL("cat key | vfs -d crypto:disk -o crypto.key_file=/dev/stdin cat save"),
               "saved\n");
}

TEST(a_pak_ships_a_public_key_but_never_a_secret_one)
{
    NEEDS("crypto");
    SHELL("vfs keygen --sign s && vfs keygen k && mkdir game && cp s.pub game && vfs pack game "
          "ok.vfs");
    const char *const copies[] = {
        "cp s game/x.bin",
        "cp k game/x.bin",
        "(printf '\\xef\\xbb\\xbf\\r\\n'; cat k) > game/x.bin",
        "(echo '# v1 of the save key'; cat k) > game/x.bin",
        "(echo '; release'; cat s; seq 9999) > game/x.bin",
        "iconv -t UTF-16 k > game/x.bin",
        "(echo '# release'; tr -d '\\n' < s) | iconv -t UTF-16BE > game/x.bin"};
    for (size_t i = 0; i < COUNT(copies); i++)
        CHECK_MENTIONS(shell(text("%s; vfs pack game bad.vfs", copies[i])).err,
                       "game/x.bin: is a secret key|--exclude");
    CHECK(!exists("bad.vfs"));
    SHELL("(echo Keys look like; head -c 60 k; echo ...; cat s.pub) > game/x.bin; vfs pack game "
          "ok.vfs");
    /* Files of one size are read early, in the search for duplicates. */
    CHECK_MENTIONS(shell("cp k game/x.bin; cp k game/y.bin; vfs pack game bad.vfs").err,
                   "game/x.bin: is a secret key");
}

TEST(a_key_pasted_in_the_wrong_place_is_not_echoed)
{
    NEEDS("crypto");
    SHELL("vfs keygen k");
    const char *line = SHELL("tr -d '\\n' < k");
    const char *digits = strchr(line, ' ') + 1;
    const char *const cases[][2] = {
        {text("crypto.key_file='%s'", line), "crypto.key_file (not shown|no such file"},
        {text("crypto.key_file=%s", digits), "looks like a key"},
        {text("crypto.passphrase_file=%.60s", digits), "looks like a key"},
        {text("crypto.key:%s=", digits), "\"key:...\" is not a name"},
        {text("crypto.%s=", digits), "...\" is not a name"},
        {"crypto.cl\xC3\xA9s=", "\"cl\xC3\xA9...\" is not a name"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *error = shell(text("vfs -o %s -d crypto:disk cat k", cases[i][0])).err;
        CHECK_MENTIONS(error, cases[i][1]);
        CHECK(!strstr(error, text("%.9s", digits)));
    }
}

TEST(a_mount_keeps_its_key_until_it_is_mounted_again)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    VfsMount *mount = NULL;
    put_text("game/file", "content");
    OK(vfs_pack(vfs,
                &(VfsPackOptions){.source = "game", .output = "a.vfs", .devices = "crypto:disk"},
                NULL));
    OK(vfs_mount(vfs, "a.vfs", NULL, &mount));
    OK(vfs_make_key(vfs, "other.key", NULL));
    OK(vfs_set_option(vfs, "crypto", "key_file", "other.key"));
    CHECK_TEXT(load(vfs, "tree", "file"), "content");
    OK(vfs_unmount(vfs, mount));
    FAILS(vfs_mount(vfs, "a.vfs", NULL, NULL), KEY, "wrong key");
}

TEST(a_key_is_the_same_from_a_file_however_saved_and_from_code)
{
    NEEDS("crypto");
    Vfs *vfs = start("");
    uint8_t key[VFS_KEY_BYTES];
    memset(key, 0xAB, sizeof key);
    CHECK_MENTIONS(load(vfs, "crypto:memory", "file"), "crypto has no key|keygen");
    CHECK_MENTIONS(load(vfs, "signed:memory", "file"), "signed has no key|vfs keygen --sign|.pub");
    OK(vfs_set_key(vfs, "crypto", key));
    OK(save(vfs, "crypto:memory", "file", "content"));
    const char *digits = "ABABABABABABABABABABABABABABABABabababababababababababababababab";
    put_text("key", text("\xEF\xBB\xBF  libvfs-secret-encryption-key\t%s \r\n\r\n", digits));
    OK(vfs_set_option(vfs, "crypto", "key_file", "key"));
    CHECK_MENTIONS(load(vfs, "crypto:memory", "file"), "both \"key_file\" and \"key\"");
    OK(vfs_set_option(vfs, "crypto", "key", NULL));
    CHECK_TEXT(load(vfs, "crypto:memory", "file"), "content");

    const char *const wrong[][2] = {
        {text("libvfs-secret-encryption-key %.63s", digits), "not a key file"},
        {text("libvfs-public-key %s", digits), "a key for \"signed\""},
        {"", "not a key file"}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        put_text("key", wrong[i][0]);
        OK(vfs_set_option(vfs, "crypto", "key_file", "key"));
        CHECK_MENTIONS(load(vfs, "crypto:memory", "file"), wrong[i][1]);
        CHECK(!strstr(vfs_last_error(), "ABAB"));
    }
    OK(vfs_set_option(vfs, "crypto", "key_file", "absent"));
    VfsBlob blob;
    FAILS(vfs_load(vfs, "crypto:memory", "file", &blob), KEY, "absent: there is no such file");
}

static Bytes from_hex(const char *hex)
{
    Bytes bytes = {scratch(strlen(hex)), strlen(hex) / 2};
    for (size_t i = 0; i < bytes.size; i++)
        bytes.data[i] = (uint8_t)strtoul(text("%.2s", hex + 2 * i), NULL, 16);
    return bytes;
}

/* Both were made from docs/formats/crypto.md with other libraries than libgcrypt. */
TEST(files_made_from_the_specification_are_read)
{
    NEEDS("crypto");
    Bytes encrypted =
        from_hex("56465343525950540100000000000000000102030405060708090a0b0c0d0e0f1011121314151617"
                 "18191a1b1c1d1e1f65af1134f99d1da46189717b69270ed9fd00b10f1bc6df3ff7d55c2a200f72a7"
                 "ffce6917ee");
    Bytes signed_file =
        from_hex("5646535349474e44010000000000000068656c6c6f05000000000000008a2a5c9b768827de5a9552"
                 "c38a044c66959c68f6d2f21b5260af54d2f87db82703a107bff3ce10be1d70dd18e74bc09967e4d6"
                 "309ba50d5f1ddc8664125531b8a1891b9acb8f4e3395a0e90cac38fecb97c523807e25fad24d4dbb"
                 "f6837c520eb1a015c2da8c3cd09006b12874fbb9d5dc0e15658c2eaa62f5bca5afcbd0df07");
    put_bytes("encrypted", encrypted.data, encrypted.size);
    put_text("phrase", "correct horse  \r\nnot this line");
    put_text("sign.key", "libvfs-secret-signing-key "
                         "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
    Vfs *vfs =
        start("[device crypto]\npassphrase = correct horse\n[device signed]\nkey_file = sign.key\n"
              "[device filed]\ntype = crypto\npassphrase_file = phrase\n"
              "[device salted]\ntype = crypto\npassphrase = correct horse\nsalt = my game\n");
    CHECK_TEXT(load(vfs, "crypto:disk", "encrypted"), "hello");
    CHECK_TEXT(load(vfs, "filed:disk", "encrypted"), "hello");
    CHECK_MENTIONS(load(vfs, "salted:disk", "encrypted"), "wrong key");
    OK(save(vfs, "signed:disk", "signed", "hello"));
    CHECK(holds(vfs, "disk", "signed", signed_file));
}

typedef struct Watch {
    bool freed_a_secret;
    const uint8_t *key;
} Watch;

static void *watched_reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    void *fresh = realloc(memory, size);
    if (fresh && !memory)
        memset(fresh, 0, malloc_usable_size(fresh));
    return fresh;
}

static void watched_release(void *context, void *memory)
{
    Watch *watch = context;
    size_t size = malloc_usable_size(memory);
    watch->freed_a_secret |= memmem(memory, size, "hunter2", 7) ||
                             memmem(memory, size, "5a5a5a5a", 8) ||
                             memmem(memory, size, watch->key, VFS_KEY_BYTES);
    free(memory);
}

TEST(keys_and_passphrases_are_wiped_before_their_memory_is_freed)
{
    NEEDS("crypto");
    uint8_t key[VFS_KEY_BYTES];
    Watch watch = {.key = memset(key, 0x5A, sizeof key)};
    write_config("[device crypto]\npassphrase = hunter2\n");
    Vfs *vfs = NULL;
    OK(vfs_create_with(
        &(VfsCreateOptions){.config_path = "vfs.conf",
                            .allocator = {watched_reallocate, watched_release, &watch}},
        &vfs));
    OK(save(vfs, "crypto:memory", "file", "content"));
    OK(vfs_set_option(vfs, "crypto", "passphrase", NULL));
    OK(vfs_set_key(vfs, "crypto", key));
    OK(save(vfs, "crypto:memory", "file", "content"));
    vfs_destroy(vfs);
    CHECK(!watch.freed_a_secret);
}

typedef struct Shared {
    VfsFile *file;
    Bytes content;
} Shared;

static void *read_pieces(void *argument)
{
    const Shared *shared = argument;
    uint64_t seed = (uintptr_t)&seed;
    for (int i = 0; i < 100; i++) {
        uint8_t piece[20000];
        size_t offset = random_below(&seed, shared->content.size - sizeof piece);
        if (vfs_read_at(shared->file, offset, piece, sizeof piece, NULL) != VFS_OK ||
            memcmp(piece, shared->content.data + offset, sizeof piece) != 0)
            return NULL;
    }
    return argument;
}

TEST(a_game_with_only_the_public_key_reads_a_deep_tree_from_many_threads)
{
    NEEDS("crypto");
    Vfs *vfs = start_with_filters();
    Shared shared = {.content = make_bytes(TEXTURE_NOISE, 9000000, 1)}; /* two levels of digests */
    OK(vfs_save(vfs, "signed:crypto:disk", "file", shared.content.data, shared.content.size));
    OK(vfs_set_option(vfs, "signed", "key_file", "sign.key.pub"));
    FAILS(save(vfs, "signed:crypto:disk", "file", ""), READ_ONLY, "only the public key");
    OK(vfs_open(vfs, "signed:crypto:disk", "file", VFS_READ, &shared.file));
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, read_pieces, &shared) == 0);
    bool all_right = true;
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result = NULL;
        all_right &= pthread_join(threads[i], &result) == 0 && result;
    }
    CHECK(all_right);
    CHECK(holds(vfs, "signed:crypto:disk", "file", shared.content));
}
