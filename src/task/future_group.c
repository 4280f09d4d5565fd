/* all and any. They mirror each other: one outcome decides the group, cancels the other members,
 * and becomes the result when the last has settled. */
#include <errno.h>

#include "task/future.h"

struct member {
    struct future_watch watch;
    struct group *group;
    gyre_future *future; /* NULL once it has been counted */
};

/* Holds a reference to itself until it is settled. */
struct group {
    gyre_future future;
    bool success_decides;
    int first_error;
    gyre_future *winner;
    size_t count, pending;
    struct member members[];
};

static void cancel_members(gyre_future *future) {
    struct group *group = (struct group *)future;
    for (size_t i = 0; i < group->count; i++)
        gyre_future_cancel(group->members[i].future);
}

static void finish(struct group *group) {
    if (group->winner)
        gyre__future_settle_as(&group->future, group->winner);
    else if (group->first_error || group->success_decides)
        gyre_future_reject(&group->future, group->first_error ?: -EINVAL);
    else
        gyre_future_resolve(&group->future, NULL, NULL);
    gyre_future_unref(group->winner);
    gyre_future_unref(&group->future);
}

static void member_settled(void *arg) {
    struct member *member = arg;
    struct group *group = member->group;
    int error = gyre_future_error(member->future);
    bool decides = group->success_decides ? !error && !group->winner : error && !group->first_error;
    if (!group->first_error) group->first_error = error;
    if (decides && !error) group->winner = gyre_future_ref(member->future);
    gyre_future *counted = member->future;
    member->future = NULL;
    gyre_future_unref(counted);
    if (decides) cancel_members(&group->future);
    if (--group->pending == 0) finish(group);
}

static gyre_future *gather(gyre_future *const *futures, size_t count, bool success_decides) {
    static const struct future_kind kind = {.cancel = cancel_members};
    struct group *group =
        count > SIZE_MAX / 2 / sizeof(struct member)
            ? NULL
            : gyre__future_new(sizeof *group + count * sizeof(struct member), &kind);
    if (!group) {
        for (size_t i = 0; i < count; i++)
            gyre_future_cancel(futures[i]);
        return NULL;
    }
    group->success_decides = success_decides;
    group->count = group->pending = count;
    for (size_t i = 0; i < count; i++) {
        struct member *member = &group->members[i];
        member->group = group;
        member->future = gyre_future_ref(futures[i]);
        gyre__future_watch(futures[i], &member->watch, member_settled, member);
    }
    gyre_future *result = gyre_future_ref(&group->future);
    if (!count) finish(group);
    return result;
}

gyre_future *gyre_future_all(gyre_future *const *futures, size_t count) {
    return gather(futures, count, false);
}

gyre_future *gyre_future_any(gyre_future *const *futures, size_t count) {
    return gather(futures, count, true);
}
