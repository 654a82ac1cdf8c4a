/* What the manual's fragments take a game to have. */
#include <string.h>
#include <vfs_async.h>
#include <vfs_io.h>
#include <vfs_pak.h>

extern Vfs *vfs;
extern VfsFile *script;
extern VfsFile *table;
extern char buffer[4096];
extern int state;
extern bool playing;
extern void *sky;

void fatal(const char *message);
void warn(const char *message);
void report(const char *message);
void reload(const char *path);
void parse(const void *bytes, size_t size);
void play(const void *bytes, size_t size);
void upload_texture(void *texture, const void *bytes, size_t size);
void schedule(void (*job)(void *), void *context);
