/* Intrusive doubly linked lists. A zeroed list is empty. */
#ifndef GYRE_BASE_LIST_H
#define GYRE_BASE_LIST_H

#include <gyre/base.h>

#define container_of(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove `link`, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is declared here
#define list_for_each(link, list)                                                                  \
    for (gyre_link *link = (list)->first, *link##_next;                                            \
         (link) && (link##_next = (link)->next, true); (link) = link##_next)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool list_empty(const gyre_list *list) {
    return !list->first;
}

static inline void list_append(gyre_list *list, gyre_link *link) {
    link->next = NULL;
    link->prev = list->last;
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_prepend(gyre_list *list, gyre_link *link) {
    link->prev = NULL;
    link->next = list->first;
    *(list->first ? &list->first->prev : &list->last) = link;
    list->first = link;
}

static inline void list_remove(gyre_list *list, gyre_link *link) {
    *(link->prev ? &link->prev->next : &list->first) = link->next;
    *(link->next ? &link->next->prev : &list->last) = link->prev;
}

/* Removes and returns the first link, or NULL. */
static inline gyre_link *list_shift(gyre_list *list) {
    gyre_link *link = list->first;
    if (!link) return NULL;
    list->first = link->next;
    *(link->next ? &link->next->prev : &list->last) = NULL;
    return link;
}

#endif
