/* A doubly linked list that needs no memory of its own. A list is any struct with the pointers
 * `first` and `last`, which start as NULL, and an item is any with `previous` and `next`.
 *
 * Both macros take pointers and evaluate them several times, so `item` must not be `list->first`
 * or another of the links that they change. */
#ifndef VFS_LINKED_LIST_H
#define VFS_LINKED_LIST_H

#include <stddef.h>

#define VFS_LINK_LAST(list, item)                                                                  \
    do {                                                                                           \
        (item)->previous = (list)->last;                                                           \
        (item)->next = NULL;                                                                       \
        if ((list)->last)                                                                          \
            (list)->last->next = (item);                                                           \
        else                                                                                       \
            (list)->first = (item);                                                                \
        (list)->last = (item);                                                                     \
    } while (0)

#define VFS_UNLINK(list, item)                                                                     \
    do {                                                                                           \
        if ((item)->previous)                                                                      \
            (item)->previous->next = (item)->next;                                                 \
        else                                                                                       \
            (list)->first = (item)->next;                                                          \
        if ((item)->next)                                                                          \
            (item)->next->previous = (item)->previous;                                             \
        else                                                                                       \
            (list)->last = (item)->previous;                                                       \
    } while (0)

#endif
