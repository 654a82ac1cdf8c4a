/* Emscripten's flock grants every lock, so one writer would take another's new file for abandoned.
 * No other process sees these files, so a table in this one does the job. */
#include "posix.h"

#include <pthread.h>

/* As many as Emscripten has descriptors. */
#define MAX_LOCKS 4096

typedef struct Lock {
    int descriptor;
    bool is_exclusive;
    uint64_t identity;
} Lock;

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static Lock locks[MAX_LOCKS];
static size_t lock_count;

static void remove_lock(int descriptor)
{
    for (size_t i = 0; i < lock_count; i++) {
        if (locks[i].descriptor == descriptor) {
            lock_count--;
            locks[i] = locks[lock_count];
            return;
        }
    }
}

/* Returns an errno value, or 0. */
static int add_lock(Lock wanted)
{
    for (size_t i = 0; i < lock_count; i++)
        if (locks[i].identity == wanted.identity && (locks[i].is_exclusive || wanted.is_exclusive))
            return EWOULDBLOCK;
    if (lock_count == MAX_LOCKS)
        return ENOLCK;
    locks[lock_count++] = wanted;
    return 0;
}

int descriptor_lock(int descriptor, int operation)
{
    struct stat attributes;
    if (fstat(descriptor, &attributes) != 0)
        return -1;
    pthread_mutex_lock(&table_mutex);
    remove_lock(descriptor);
    int error = add_lock((Lock){descriptor, operation == LOCK_EX, file_identity(&attributes)});
    pthread_mutex_unlock(&table_mutex);
    if (error == 0)
        return 0;
    errno = error;
    return -1;
}

void descriptor_unlock(int descriptor)
{
    pthread_mutex_lock(&table_mutex);
    remove_lock(descriptor);
    pthread_mutex_unlock(&table_mutex);
}

void descriptor_close_locked(int descriptor)
{
    descriptor_unlock(descriptor);
    close(descriptor);
}
