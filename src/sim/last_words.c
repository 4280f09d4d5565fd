#include "sim/last_words.h"

#include <gyre/clock.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "task/stack.h"

/* Present in a program that has a sanitizer, whether or not the library was built with one. */
void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

static const int fatal_signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
static struct sigaction earlier[COUNT_OF(fatal_signals)];
static const char *volatile words;
static timer_t watchdog;
static pid_t speaker;

static void print(const char *text) {
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

static void speak(const char *what) {
    const char *line = words;
    words = NULL;
    if (!line || getpid() != speaker) return;
    print(what);
    print(line);
}

static void speak_of_death(void) {
    speak("gyre: a trial ended the process");
}

static void restore_handlers(void) {
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier[i], NULL);
}

/* Returning repeats a real fault for the earlier handler. A sent signal needs resending. */
static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    speak(info->si_code == SI_TIMER ? "gyre: a trial passed its real limit"
                                    : "gyre: a trial crashed");
    restore_handlers();
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

/* The watch for stack overflows comes first, so that ours is on top of it and has its stack. */
int gyre__last_words_begin(void) {
    static bool hears_exit;
    if (!hears_exit) hears_exit = atexit(speak_of_death) == 0;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT};
    int err = gyre__overflow_watch();
    if (err) return err;
    if ((err = or_error(timer_create(CLOCK_MONOTONIC, &event, &watchdog)))) {
        gyre__overflow_unwatch();
        return err;
    }
    speaker = getpid();
    struct sigaction ours = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &ours, &earlier[i]);
    if (__sanitizer_set_death_callback) __sanitizer_set_death_callback(speak_of_death);
    return 0;
}

void gyre__last_words_set(const char *line, int64_t patience) {
    words = line;
    struct itimerspec limit = {0};
    if (patience != GYRE_NEVER)
        limit.it_value = (struct timespec){patience / GYRE_SEC(1), patience % GYRE_SEC(1)};
    timer_settime(watchdog, 0, &limit, NULL);
}

void gyre__last_words_end(void) {
    words = NULL;
    timer_delete(watchdog);
    restore_handlers();
    gyre__overflow_unwatch();
}
