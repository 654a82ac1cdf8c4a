/* Any failure ends the benchmark. */
#include "bench.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(2);
}

void *allocate(size_t size)
{
    void *memory = malloc(size + 1);
    if (!memory)
        die("out of memory");
    return memset(memory, 0, size);
}

void find_function(void *module, const char *name, void *out)
{
    void *symbol = dlsym(module, name);
    if (!symbol)
        die("the library lacks %s", name);
    memcpy(out, &symbol, sizeof symbol);
}
