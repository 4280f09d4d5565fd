#include <gyre/clock.h>

#include "loop/loop.h"

bool gyre_timer_running(const gyre_timer *timer) {
    return timer->referrer != NULL;
}

void gyre_timer_stop(gyre_timer *timer) {
    if (!timer->referrer) return;
    gyre_loop *loop = this_loop();
    gyre__wheel_remove(&loop->timers, timer);
    loop->references -= !timer->unreferenced;
}

__attribute__((noinline)) static void place_anew(gyre_loop *loop, gyre_timer *timer) {
    gyre_timer_stop(timer);
    if (timer->deadline == GYRE_NEVER) return;
    gyre__wheel_insert(&loop->timers, timer);
    loop->references += !timer->unreferenced;
}

void gyre_timer_start(gyre_timer *timer, int64_t deadline, gyre_callback fn, void *arg) {
    gyre_loop *loop = this_loop();
    timer->deadline = deadline;
    timer->order = loop->timers.next_order++;
    timer->fn = fn;
    timer->arg = arg;
    if (!timer->referrer || deadline == GYRE_NEVER ||
        !wheel_slot_serves(&loop->timers, timer, deadline))
        place_anew(loop, timer);
}

void gyre_timer_unref(gyre_timer *timer) {
    if (timer->referrer && !timer->unreferenced) this_loop()->references--;
    timer->unreferenced = true;
}

void gyre__timers_fire(gyre_loop *loop, int64_t now) {
    gyre__wheel_advance(&loop->timers, now);
    for (gyre_timer *timer; (timer = loop->timers.slots[SLOT_FIRING]);) {
        gyre_timer_stop(timer);
        loop_call(loop, timer->fn, timer->arg);
    }
}

void gyre__timers_stop_all(gyre_loop *loop) {
    for (unsigned slot = 0; loop->timers.count && slot < SLOTS; slot++)
        while (loop->timers.slots[slot])
            gyre_timer_stop(loop->timers.slots[slot]);
}
