/* Reads a recording. */
#include "replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_CALLS 500000
#define MOST_OPEN_FILES 1024

typedef struct OpenFile {
    uint64_t handle; /* 0 for a free place */
    size_t opening;
} OpenFile;

const char *operation_name(Operation operation)
{
    static const char *const names[OPERATION_COUNT] = {
        [OP_INIT] = "init",
        [OP_PERMIT_LINKS] = "permitLinks",
        [OP_MOUNT] = "mount",
        [OP_UNMOUNT] = "unmount",
        [OP_OPEN] = "open",
        [OP_READ] = "read",
        [OP_SEEK] = "seek",
        [OP_TELL] = "tell",
        [OP_EOF] = "eof",
        [OP_LENGTH] = "length",
        [OP_SET_BUFFER] = "setBuffer",
        [OP_CLOSE] = "close",
        [OP_STAT] = "stat",
        [OP_IS_DIRECTORY] = "isDirectory",
        [OP_EXISTS] = "exists",
        [OP_GET_REAL_DIR] = "getRealDir",
        [OP_ENUMERATE] = "enumerate",
        [OP_ENUMERATE_FILES] = "enumerateFiles",
    };
    return names[operation];
}

static Operation find_operation(const char *name)
{
    for (Operation operation = 0; operation < OPERATION_COUNT; operation++) {
        if (strcmp(operation_name(operation), name) == 0)
            return operation;
    }
    die("a recording has the unknown call %s", name);
}

static char *next_field(char **line)
{
    char *field = strsep(line, "\t\n");
    if (!*line)
        die("a recording has a line with too few fields");
    return field;
}

/* An archive is named after the whole path that it stands for, with `_` for each `/`. */
static char *find_archive(const char *game, const char *source, const char *extension)
{
    char path[VFS_MAX_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s.paks/%s.%s", game, source, extension);
    for (char *at = strchr(path, '/') + 1; *at; at++) {
        if (*at == '/')
            *at = '_';
    }
    return strdup(access(path, F_OK) == 0 ? path : source);
}

static OpenFile *find_file(OpenFile *files, uint64_t handle)
{
    for (size_t i = 0; i < MOST_OPEN_FILES; i++) {
        if (files[i].handle == handle)
            return &files[i];
    }
    return NULL;
}

/* False for a call on a file that was not opened to be read. */
static bool follow_file(OpenFile *files, uint64_t handle, size_t index, Call *call)
{
    call->file = index;
    if (handle == 0)
        return call->operation != OP_CLOSE;
    OpenFile *file = find_file(files, call->operation == OP_OPEN ? 0 : handle);
    if (!file)
        return false;
    if (call->operation == OP_OPEN)
        *file = (OpenFile){handle, index};
    if (call->operation == OP_CLOSE)
        file->handle = 0;
    call->file = file->opening;
    return true;
}

static void add_call(Trace *trace, OpenFile *files, const char *game, char *line)
{
    Call call = {.operation = find_operation(next_field(&line))};
    uint64_t handle = strtoull(next_field(&line), NULL, 10);
    call.number = strtoull(next_field(&line), NULL, 10);
    if (!follow_file(files, handle, trace->count, &call))
        return;
    call.path = strdup(next_field(&line));
    call.point = strdup(next_field(&line));
    if (call.operation == OP_MOUNT || call.operation == OP_UNMOUNT) {
        call.pak = find_archive(game, call.path, "vfs");
        call.zip = find_archive(game, call.path, "zip");
    }
    if (call.operation == OP_READ && call.number > trace->largest_read)
        trace->largest_read = (size_t)call.number;
    trace->calls[trace->count++] = call;
}

Trace trace_load(const char *game)
{
    char line[2 * VFS_MAX_PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s.trace", game);
    FILE *input = fopen(line, "r");
    if (!input)
        die("cannot open %s", line);
    Trace trace = {.calls = allocate(MOST_CALLS * sizeof(Call))};
    trace.calls[trace.count++] = (Call){.operation = OP_INIT};
    OpenFile files[MOST_OPEN_FILES] = {0};
    while (trace.count < MOST_CALLS && fgets(line, sizeof line, input))
        add_call(&trace, files, game, line);
    (void)fclose(input);
    return trace;
}

void trace_free(Trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        free(trace->calls[i].path);
        free(trace->calls[i].point);
        free(trace->calls[i].pak);
        free(trace->calls[i].zip);
    }
    free(trace->calls);
}
