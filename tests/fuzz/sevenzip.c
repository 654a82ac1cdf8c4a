/* 7z archives. */
#include "../plugins/archive_builder.h"
#include "fuzz.h"

static void make_seeds(void)
{
    static const char *const switches[] = {"-mhc=on",
                                           "-m0=copy",
                                           "-m0=lzma -ms=off",
                                           "-m0=ppmd:o4:mem=64k",
                                           "-m0=delta:2 -m1=deflate",
                                           "-m0=bcj -m1=bzip2",
                                           "-mf=bcj2"};
    put_bytes("in/d/noise", make_bytes(TEXTURE_NOISE, 300, 1).data, 300);
    put_bytes("in/prose", make_bytes(TEXTURE_PROSE, 900, 2).data, 900);
    put_text("in/empty", "");
    SHELL("ln -s d/noise in/link");
    for (size_t i = 0; i < COUNT(switches); i++) {
        SHELL(text("7zz a -bso0 -bsp0 -snl -mtm=off -mhc=off %s %zu.7z './in/*'", switches[i], i));
        fuzz_seed(get_bytes(text("%zu.7z", i)));
    }
    fuzz_seed(sevenzip_claiming(4, 0));
}

static bool run(Bytes input)
{
    static const char *const links[] = {"link", NULL};
    Vfs *vfs = fuzz_start("[device archive]\ndictionary_limit = 4M\nspill_size = 0\n");
    return fuzz_check_archive(vfs, &(FuzzArchive){.devices = "memory", .paths = links}, input);
}

FUZZ_TARGET(sevenzip, .plugins = "archive", .make_seeds = make_seeds, .repair = sevenzip_repair,
            .run = run, .quick_rounds = 1200)
