/* The callback loop by itself: a repeating timer, and blocking work on the pool. */
#include <gyre.h>
#include <stdio.h>
#include <unistd.h>

static gyre_timer timer;
static gyre_job job;
static int ticks;

static int think(void *unused) {
    usleep(10000); /* on a pool thread, so the loop stays free */
    return 42;
}

static void answer(void *unused, int result) {
    printf("answer %d\n", result);
}

static void tick(void *unused) {
    printf("tick %d\n", ++ticks);
    if (ticks < 3)
        gyre_timer_start(&timer, gyre_after(GYRE_MSEC(10)), tick, NULL);
    else if (gyre_offload(&job, think, answer, NULL) != 0)
        puts("no thread to think on");
}

int main(void) {
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, NULL);
    if (!err) {
        gyre_timer_start(&timer, gyre_after(GYRE_MSEC(10)), tick, NULL);
        err = gyre_loop_run(loop); /* returns once nothing is left to wait for */
        gyre_loop_free(loop);
    }
    if (err) fprintf(stderr, "callbacks: %s\n", gyre_strerror(err));
    return err != 0;
}
