/* Running inside another loop. The host watches an epoll set of two: the selector's descriptor, and
 * an alarm that stands for timers and for queued calls. */
#include <gyre/clock.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/fatal.h"
#include "loop/loop.h"

/* Setting it also takes back a ring that is past. */
static void set_alarm(gyre_loop *loop, int64_t deadline) {
    struct itimerspec alarm = {0};
    if (deadline != GYRE_NEVER) {
        int64_t now = loop->system->monotonic_time(), wait = deadline > now ? deadline - now : 1;
        alarm.it_value = (struct timespec){wait / GYRE_SEC(1), wait % GYRE_SEC(1)};
    }
    timerfd_settime(loop->alarm_fd, 0, &alarm, NULL);
}

gyre_loop *gyre__rouse(void) {
    if (!gyre__loop)
        gyre__fatal("this thread has no loop: call gyre_run or gyre_loop_new first", NULL);
    set_alarm(gyre__loop, 0);
    return gyre__awake = gyre__loop;
}

int gyre__embed_open(gyre_loop *loop) {
    if ((loop->host_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (loop->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
        return last_error();
    struct epoll_event readable = {.events = EPOLLIN};
    if (epoll_ctl(loop->host_fd, EPOLL_CTL_ADD, loop->alarm_fd, &readable) != 0 ||
        epoll_ctl(loop->host_fd, EPOLL_CTL_ADD, loop->selector->fd, &readable) != 0)
        return last_error();
    set_alarm(loop, 0);
    return 0;
}

void gyre__embed_close(gyre_loop *loop) {
    if (loop->host_fd >= 0) close(loop->host_fd);
    if (loop->alarm_fd >= 0) close(loop->alarm_fd);
}

void gyre__embed_rest(gyre_loop *loop) {
    set_alarm(loop, loop_has_calls(loop) ? 0 : gyre__wheel_next(&loop->timers));
    gyre__awake = NULL;
}

int gyre_loop_fd(const gyre_loop *loop) {
    return loop->host_fd >= 0 ? loop->host_fd : -EINVAL;
}

int gyre_loop_step(gyre_loop *loop) {
    return gyre_loop_run_once(loop, 0);
}
