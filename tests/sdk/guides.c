/* Each guide's example runs as written, and prints what the page says. guide.awk has the rules. */
#include "installed.h"

TEST(getting_started_works_as_written)
{
    if (!use_installed("cc --version"))
        return;
    follow_guide("getting-started.md");
    CHECK_TEXT(get_text("saves/slot1"), "level=2");
}

TEST(the_whole_game_ships_as_written)
{
    NEEDS("zstd");
    NEEDS("crypto");
    NEEDS("zip");
    NEEDS("gzip");
    if (!use_installed("cc --version"))
        return;
    follow_guide("guides/whole-game.md");
    CHECK_MENTIONS(SHELL("mv MyGame moved && env -i XDG_DATA_HOME=$PWD/home moved/game"),
                   "Ahoy!|Start number 4");
}

TEST(the_guide_to_saves_works_as_written)
{
    NEEDS("zstd");
    if (use_installed("cc --version"))
        follow_guide("guides/saves.md");
}

TEST(the_guide_to_requests_works_as_written)
{
    if (use_installed("cc --version"))
        follow_guide("guides/async.md");
}

TEST(the_guide_to_mods_works_as_written)
{
    NEEDS("zstd");
    NEEDS("zip");
    NEEDS("gzip");
    NEEDS("archive");
    if (use_installed("true"))
        follow_guide("guides/mods.md");
}

TEST(the_guide_to_patches_works_as_written)
{
    NEEDS("zstd");
    if (use_installed("true"))
        follow_guide("guides/patches.md");
}

TEST(the_guide_to_signing_works_as_written)
{
    NEEDS("zstd");
    NEEDS("crypto");
    if (use_installed("true"))
        follow_guide("guides/signing.md");
}

TEST(the_guide_to_updates_works_as_written)
{
    NEEDS("zstd");
    NEEDS("crypto");
    NEEDS("net");
    NEEDS("update");
    if (use_installed("cc --version"))
        follow_guide("guides/updates.md");
}

TEST(the_guide_to_shipping_works_as_written)
{
    NEEDS("zstd");
    if (use_installed("cc --version"))
        follow_guide("guides/shipping.md");
}

TEST(the_guide_to_adapters_works_as_written)
{
    if (use_installed("c++ --version"))
        follow_guide("guides/adapters.md");
}

TEST(the_guide_to_the_drop_in_works_as_written)
{
    if (use_installed("cc --version && pkg-config physfs vfs-physfs"))
        follow_guide("physfs.md");
}
