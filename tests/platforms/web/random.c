/* Keys must come from the secure generator of JavaScript, and from nothing else. */
#include "test.h"

#include <emscripten.h>

/* clang-format off */
EM_JS(void, make_node_give_only, (int byte), {
    require("crypto").randomFillSync = (view) => view.fill(byte);
});
/* clang-format on */

TEST(a_key_is_what_the_secure_generator_gave)
{
    make_node_give_only(0x77);
    OK(vfs_make_key(start(""), "key", NULL));
    CHECK_MENTIONS(get_text("key"),
                   "7777777777777777777777777777777777777777777777777777777777777777");
}
