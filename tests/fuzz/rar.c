/* RAR archives of both formats. */
#include "../plugins/rar_builder.h"
#include "fuzz.h"

static void make_seeds(void)
{
    const Member old[] = {
        {"d\\stored", .content = make_bytes(TEXTURE_NOISE, 40, 1)},
        {"packed", make_bytes(TEXTURE_PROSE, 90, 2), .is_compressed = true},
        {"ab\\??", LITERAL("x"), .flags = 0x200, .extra = LITERAL("\4\xC6\0\\\x16\x7C\1")},
        {"folder", .content = LITERAL(""), .flags = 0xE0}};
    const Member solid[] = {
        {"a", LITERAL("start abcd"), .is_compressed = true},
        {"stored", .content = LITERAL("not in the dictionary")},
        {"b", LITERAL("abcdabcd wxyz"), .is_compressed = true, .is_solid = true}};
    const Member linked[] = {{"a", .content = LITERAL("new")},
                             {"a", LITERAL("old"), .extra = LITERAL("\3\4\0\1")},
                             {"link", .extra = LITERAL("\5\5\1\0\1a")},
                             {"copy", .extra = LITERAL("\5\5\5\0\1a")}};
    fuzz_seed(rar_4(0, old, COUNT(old)));
    fuzz_seed(rar_5(SOLID_MAIN_5, solid, COUNT(solid)));
    fuzz_seed(rar_5(MAIN_5, linked, COUNT(linked)));
}

static bool run(Bytes input)
{
    static const char *const links[] = {"link", NULL};
    Vfs *vfs = fuzz_start("[device archive]\ndictionary_limit = 4M\nspill_size = 0\n");
    return fuzz_check_archive(vfs, &(FuzzArchive){.devices = "memory", .paths = links}, input);
}

FUZZ_TARGET(rar, .plugins = "archive", .make_seeds = make_seeds, .repair = rar_repair, .run = run)
