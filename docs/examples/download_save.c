/* Downloads 50 pages and saves each as FOLDER/NUMBER.html. Both kinds of job share one executor, so
 * ten run at once in all. Usage: download_save ADDRESS:PORT FOLDER */
#include <limits.h>
#include <stdio.h>

#include "web.h"

#ifndef PAGES
#define PAGES 50
#endif

static const char *site, *folder;
static gyre_http_client *client;
static struct document pages[PAGES];
static int saved, running, most_running;

static void job_started(void) {
    if (++running > most_running) most_running = running;
}

static int download(void *page) {
    job_started();
    int err = web_exchange(client, "GET", site, page);
    running--;
    return err ? err : gyre_result(page, NULL);
}

static int write_page(const struct document *page) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%d.html", folder, page->number) >= PATH_MAX)
        return -ENAMETOOLONG;
    int fd = gyre_file_open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0) return fd;
    int err = gyre_file_write(fd, page->data, page->size, 0);
    int closed = gyre_file_close(fd);
    return err ? err : closed;
}

static int save(void *page) {
    job_started();
    int err = write_page(page);
    running--;
    return err;
}

/* Waits for whichever job ends next, and gives its error or its value. */
static int take(gyre_completions *service, void **value) {
    gyre_future *done;
    int err = gyre_completions_take(service, &done, NULL);
    if (err) return err;
    err = gyre_await(done, value);
    gyre_future_unref(done);
    return err;
}

static int run_jobs(gyre_completions *downloads, gyre_completions *saves) {
    int err = 0;
    for (int i = 0; i < PAGES && !err; i++) {
        pages[i].number = i;
        err = gyre_completions_submit(downloads, download, &pages[i]);
    }
    for (int i = 0; i < PAGES && !err; i++) {
        void *page;
        err = take(downloads, &page);
        if (!err) err = gyre_completions_submit(saves, save, page);
    }
    while (saved < PAGES && !err)
        if ((err = take(saves, NULL)) == 0) saved++;
    return err;
}

static int download_and_save(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_executor *executor = NULL;
    gyre_completions *downloads = NULL, *saves = NULL;

    int err = gyre_executor_new(&executor, &scope, &(gyre_executor_options){.workers = 10});
    if (!err) err = gyre_completions_new(&downloads, executor, 0);
    if (!err) err = gyre_completions_new(&saves, executor, 0);
    if (!err) err = gyre_http_client_new(&client, NULL);
    if (!err) err = run_jobs(downloads, saves);
    if (err) gyre_scope_fail(&scope, err); /* cancels the jobs that are left */

    gyre_completions_free(downloads);
    gyre_completions_free(saves);
    gyre_executor_end(executor);
    gyre_http_client_free(client);
    for (int i = 0; i < PAGES; i++)
        gyre_free(pages[i].data);
    return gyre_scope_end(&scope);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: download_save ADDRESS:PORT FOLDER\n", stderr);
        return 2;
    }
    site = argv[1];
    folder = argv[2];
    int err = gyre_run(download_and_save, NULL);
    printf("%d pages saved, with at most %d jobs at once\n", saved, most_running);
    if (err) fprintf(stderr, "download_save: %s\n", gyre_strerror(err));
    return err != 0;
}
