/* A doubly linked list that needs no memory of its own. A list is any struct with the pointers
 * `first` and `last`, which start as NULL, and an item is any with `previous` and `next`.
 *
 * The macros take pointers and evaluate them several times, so `item` must not be `list->first`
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

/* For a list with only a `first` pointer and the link `next`. The item must be in it. */
#define VFS_UNLINK_SINGLE(Item, first, item, next)                                                 \
    do {                                                                                           \
        Item **vfs_link = &(first); /* NOLINT(bugprone-macro-parentheses): a type */               \
        while (*vfs_link != (item))                                                                \
            vfs_link = &(*vfs_link)->next;                                                         \
        *vfs_link = (item)->next;                                                                  \
    } while (0)

#endif
