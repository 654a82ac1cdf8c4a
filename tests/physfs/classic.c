/* The archives of the device "classic", as the real PhysicsFS reads them and as the drop-in does.
 */
#include "../plugins/classic_builder.h"
#include "library.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

/* Leaves out what cannot be mounted or read. */
static const char *contents_of(Bytes archive, const char *type)
{
    const char *all = "";
    if (!CALL(mountMemory)(archive.data, archive.size, NULL, text("a.%s", type), NULL, true))
        return all;
    char **names = CALL(enumerateFiles)("");
    for (char **name = names; *name; name++) {
        char content[10] = "";
        PHYSFS_File *file = CALL(openRead)(*name);
        if (file && CALL(readBytes)(file, content, sizeof content - 1) >= 0)
            all = text("%s%s=%s ", all, *name, content);
        CHECK(!file || CALL(close)(file));
    }
    CALL(freeList)(names);
    CHECK(CALL(unmount)(text("a.%s", type)));
    return all;
}

static void check_all_types(void)
{
    CHECK(CALL(init)("game"));
    for (size_t i = 0; i < CLASSIC_TYPE_COUNT; i++)
        CHECK_TEXT(contents_of(classic_archive(classic_types[i]), classic_types[i]),
                   "A.ART=one LONGNAME.MAP=second ");
    CHECK(CALL(deinit)());
}

TEST(the_archives_of_classic_games_read_as_in_physicsfs)
{
    load_libraries("");
    check_all_types();
    use_real();
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable(); /* PhysicsFS 3.0.2 leaks a little for each of these types */
#endif
    check_all_types();
#ifdef __SANITIZE_ADDRESS__
    __lsan_enable();
#endif
}

TEST(a_classic_archive_that_is_cut_gives_only_whole_files)
{
    load_libraries("");
    CHECK(CALL(init)("game"));
    for (size_t i = 0; i < CLASSIC_TYPE_COUNT; i++) {
        Bytes archive = classic_archive(classic_types[i]);
        while (archive.size > 1) {
            archive.size--;
            const char *got = contents_of(archive, classic_types[i]);
            CHECK(*got == '\0' || strcmp(got, "A.ART=one ") == 0);
        }
    }
    CHECK(CALL(deinit)());
}
