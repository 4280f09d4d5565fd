/* One wait stands in the lists of all the cases, and the first waker claims it. */
#include "base/list.h"
#include "base/waiting.h"
#include "sync/channel.h"

gyre_case gyre_case_send(gyre_channel *channel, const void *item) {
    return (gyre_case){.kind = channel ? GYRE_CASE_SEND : GYRE_CASE_NONE,
                       .subject = channel,
                       .waiter.item = (void *)item};
}

gyre_case gyre_case_recv(gyre_channel *channel, void *item) {
    return (gyre_case){
        .kind = channel ? GYRE_CASE_RECV : GYRE_CASE_NONE, .subject = channel, .waiter.item = item};
}

gyre_case gyre_case_future(gyre_future *future) {
    return (gyre_case){.kind = GYRE_CASE_FUTURE, .subject = future};
}

static bool try_case(gyre_case *self) {
    switch (self->kind) {
    case GYRE_CASE_SEND:
        return (self->result = gyre_channel_try_send(self->subject, self->waiter.item)) != -EAGAIN;
    case GYRE_CASE_RECV:
        return (self->result = gyre_channel_try_recv(self->subject, self->waiter.item)) != -EAGAIN;
    case GYRE_CASE_FUTURE:
        self->result = gyre_future_error(self->subject);
        return gyre_future_done(self->subject);
    default:
        return false;
    }
}

/* By scaling, as a division is slow. `count` fits in 32 bits. */
static size_t random_below(size_t count) {
    return (gyre_random() >> 32) * count >> 32;
}

static int try_cases(gyre_case *cases, size_t count) {
    size_t index = count > 1 ? random_below(count) : 0;
    for (size_t left = count; left; left--, index = index + 1 < count ? index + 1 : 0)
        if (try_case(&cases[index])) return (int)index;
    return -ETIMEDOUT;
}

static void enlist(gyre_case *self, gyre_wait *wait) {
    if (self->kind == GYRE_CASE_NONE) return;
    gyre_channel *channel = self->subject;
    gyre_waitlist *list = self->kind == GYRE_CASE_SEND ? &channel->senders
                          : self->kind == GYRE_CASE_RECV
                              ? &channel->receivers
                              : gyre_future_waitlist(gyre_future_ref(self->subject));
    gyre_waitlist_add(list, &self->waiter, wait, self->waiter.item);
}

static int park_on_cases(gyre_case *cases, size_t count, int64_t deadline) {
    gyre_wait wait;
    gyre_timer timer = {0};
    gyre_wait_init(&wait);
    for (size_t i = 0; i < count; i++)
        enlist(&cases[i], &wait);
    if (deadline != GYRE_NEVER) gyre_timer_start(&timer, deadline, wake_timed_out, &wait);
    int result = gyre_park_named(&wait, NULL, NULL, "gyre_select");
    gyre_timer_stop(&timer);
    if (wait.winner) {
        gyre_case *chosen = container_of(wait.winner, gyre_case, waiter);
        chosen->result =
            chosen->kind == GYRE_CASE_FUTURE ? gyre_future_error(chosen->subject) : result;
        result = (int)(chosen - cases);
    }
    for (size_t i = 0; i < count; i++)
        if (cases[i].kind == GYRE_CASE_FUTURE) gyre_future_unref(cases[i].subject);
    return result;
}

int gyre_select(gyre_case *cases, size_t count, int64_t deadline) {
    int err = count > INT32_MAX ? -EINVAL : refuse_if_cancelled();
    if (err) return err;
    int chosen = try_cases(cases, count);
    if (chosen < 0 && deadline > 0) return park_on_cases(cases, count, deadline);
    gyre_yield_if_due();
    return chosen;
}
