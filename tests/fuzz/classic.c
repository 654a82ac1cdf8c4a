/* GRP, HOG, MVL, SLB and VDF archives. */
#include "../plugins/classic_builder.h"
#include "fuzz.h"

static void make_seeds(void)
{
    for (size_t i = 0; i < CLASSIC_TYPE_COUNT; i++)
        fuzz_seed(classic_archive(classic_types[i]));
}

static bool run(Bytes input)
{
    return fuzz_check_archive(fuzz_start(""), &(FuzzArchive){.devices = "classic:memory"}, input);
}

FUZZ_TARGET(classic, .plugins = "idtech", .make_seeds = make_seeds, .run = run,
            .quick_rounds = 1200)
