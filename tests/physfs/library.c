#include "library.h"

#include <dlfcn.h>
#include <unistd.h>

static void *real;
static void *drop_in;
static void *in_use;

void load_libraries(const char *sections)
{
    /* The two have one name, so the real one has to be asked for first. */
    real = dlopen("libphysfs.so.1", RTLD_NOW);
    if (!real)
        test_abandon("PhysicsFS");

    const char *optional = "optional = " OPTIONAL_PLUGINS "\n";
    put_text("lib/vfs.conf", text("%s%s%s", PLUGINS_SECTION, optional, sections));
    CHECK(symlink(BUILD_FOLDER "/adapters/physfs/.libs/libphysfs.so.1", "lib/libphysfs.so.1") == 0);
    char folder[VFS_MAX_PATH_BYTES];
    CHECK(getcwd(folder, sizeof folder));
    drop_in = dlopen(text("%s/lib/libphysfs.so.1", folder), RTLD_NOW);
    CHECK(drop_in && drop_in != real);
    use_drop_in();
}

void use_real(void)
{
    in_use = real;
}

void use_drop_in(void)
{
    in_use = drop_in;
}

AnyFunction *find_function(const char *name)
{
    void *symbol = dlsym(in_use, name);
    if (!symbol)
        test_fail(__FILE__, __LINE__, "%s is missing", name);
    AnyFunction *function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

const char *joined_names(char **names)
{
    if (!names)
        return "(failed)";
    const char *all = "";
    for (char **name = names; *name; name++)
        all = text("%s%s ", all, *name);
    CALL(freeList)(names);
    return all;
}
