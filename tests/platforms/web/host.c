/* Emscripten's folders, reached without libvfs. A test that needs more ends as skipped. */
#include "test.h"
#include "web.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

bool put_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

const char *names_in(const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_entry, alphasort);
    const char *names = "";
    for (int i = 0; i < count; i++) {
        names = text("%s%s\n", names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

void remove_tree(const char *path)
{
    if (unlink(path) == 0)
        return;
    for (const char *name = names_in(path); *name; name = strchr(name, '\n') + 1)
        remove_tree(text("%s/%.*s", path, (int)strcspn(name, "\n"), name));
    (void)rmdir(path);
}

void need_names(const char *path)
{
    (void)path;
}

Outcome shell(const char *line)
{
    (void)line;
    test_abandon("a shell");
}

const char *nginx_lack(void)
{
    return "a server";
}

const char *serve_with_nginx(const char *directives)
{
    (void)directives;
    test_abandon(nginx_lack());
}
