/* A device may open other stacks, so a configuration can make a stack that contains itself. That
 * shows as calls into devices that nest without end. Counting them makes it an error, where it
 * would overflow the thread's stack. */
#include "stack.h"

/* Room for two full device lists, of which one lies under the other, and more. */
#define MAX_NESTED_CALLS 40

static _Thread_local unsigned nested_calls;

/* An archive calls only what was opened before it, or another stack, whose layers do count. And a
 * chain of patches may be long. */
static bool is_counted(const Layer *layer)
{
    return !layer->public.container;
}

VfsStatus nesting_enter(const Layer *layer)
{
    if (!is_counted(layer))
        return VFS_OK;
    if (nested_calls == MAX_NESTED_CALLS)
        return fail(VFS_ERROR_CONFIG,
                    "a stack contains itself: calls through %s nest past the limit of %d",
                    layer->label, MAX_NESTED_CALLS);
    nested_calls++;
    return VFS_OK;
}

void nesting_leave(const Layer *layer)
{
    if (is_counted(layer))
        nested_calls--;
}
