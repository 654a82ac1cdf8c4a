/* Preloaded into a game, this appends its PhysicsFS calls to the file that VFS_TRACE names. Writing
 * is left out. A line has five fields with tabs between them: the call, a file's handle, a number,
 * a path and a mount point. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PHYSFS_DEPRECATED
#include <physfs.h>

typedef void AnyFunction(void);

static int trace = -1;
/* PhysicsFS calls its own functions too, and those calls are not the game's. */
static _Thread_local unsigned depth;

__attribute__((constructor)) static void open_trace(void)
{
    const char *path = getenv("VFS_TRACE");
    if (path)
        trace = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
}

static AnyFunction *enter(const char *name)
{
    depth++;
    void *symbol = dlsym(RTLD_NEXT, name);
    AnyFunction *function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

/* Each line is written at once, since the game has several threads and ends by being killed. */
static void record(const char *call, const void *file, uint64_t number, const char *path,
                   const char *point)
{
    if (depth == 0)
        dprintf(trace, "%s\t%" PRIuPTR "\t%" PRIu64 "\t%s\t%s\n", call, (uintptr_t)file, number,
                path ? path : "", point ? point : "");
}

#define REAL(name) ((__typeof__(&PHYSFS_##name))enter("PHYSFS_" #name))

/* Defines a function that passes its arguments on, and then records what follows them here. */
#define RECORDED(Result, name, parameters, arguments, ...)                                         \
    Result PHYSFS_##name parameters                                                                \
    {                                                                                              \
        Result result = REAL(name) arguments;                                                      \
        depth--;                                                                                   \
        record(__VA_ARGS__);                                                                       \
        return result;                                                                             \
    }
#define OF_PATH(Result, name, call)                                                                \
    RECORDED(Result, name, (const char *path), (path), call, NULL, 0, path, NULL)
#define OF_FILE(Result, name, call)                                                                \
    RECORDED(Result, name, (PHYSFS_File * file), (file), call, file, 0, NULL, NULL)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* clang-format off */
OF_PATH(int, exists, "exists")
OF_PATH(int, isDirectory, "isDirectory")
OF_PATH(PHYSFS_sint64, getLastModTime, "stat")
OF_PATH(const char *, getRealDir, "getRealDir")
OF_PATH(char **, enumerateFiles, "enumerateFiles")
OF_PATH(int, unmount, "unmount")
OF_PATH(int, removeFromSearchPath, "unmount")
OF_FILE(PHYSFS_sint64, tell, "tell")
OF_FILE(PHYSFS_sint64, fileLength, "length")
OF_FILE(int, eof, "eof")
RECORDED(PHYSFS_File *, openRead, (const char *path), (path), "open", result, 0, path, NULL)
RECORDED(int, stat, (const char *path, PHYSFS_Stat *out), (path, out), "stat", NULL, 0, path, NULL)
RECORDED(int, seek, (PHYSFS_File *file, PHYSFS_uint64 offset), (file, offset),
         "seek", file, offset, NULL, NULL)
RECORDED(int, setBuffer, (PHYSFS_File *file, PHYSFS_uint64 size), (file, size),
         "setBuffer", file, size, NULL, NULL)
RECORDED(PHYSFS_sint64, readBytes, (PHYSFS_File *file, void *out, PHYSFS_uint64 size),
         (file, out, size), "read", file, size, NULL, NULL)
RECORDED(PHYSFS_sint64, read,
         (PHYSFS_File *file, void *out, PHYSFS_uint32 size, PHYSFS_uint32 count),
         (file, out, size, count), "read", file, (uint64_t)size * count, NULL, NULL)
RECORDED(int, mount, (const char *source, const char *point, int appends),
         (source, point, appends), "mount", NULL, appends != 0, source, point)
RECORDED(int, addToSearchPath, (const char *source, int appends), (source, appends),
         "mount", NULL, appends != 0, source, NULL)
/* clang-format on */

/* Recorded first, since another thread's next file may get the same handle. */
int PHYSFS_close(PHYSFS_File *file)
{
    record("close", file, 0, NULL, NULL);
    int result = REAL(close)(file);
    depth--;
    return result;
}

void PHYSFS_permitSymbolicLinks(int allows)
{
    REAL(permitSymbolicLinks)(allows);
    depth--;
    record("permitLinks", NULL, allows != 0, NULL, NULL);
}

typedef struct Visitor {
    PHYSFS_EnumerateCallback visit;
    void *context;
} Visitor;

static PHYSFS_EnumerateCallbackResult visit_as_game(void *context, const char *folder,
                                                    const char *name)
{
    const Visitor *visitor = context;
    depth--;
    PHYSFS_EnumerateCallbackResult result = visitor->visit(visitor->context, folder, name);
    depth++;
    return result;
}

int PHYSFS_enumerate(const char *path, PHYSFS_EnumerateCallback visit, void *context)
{
    record("enumerate", NULL, 0, path, NULL);
    int result = REAL(enumerate)(path, visit_as_game, &(Visitor){visit, context});
    depth--;
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
