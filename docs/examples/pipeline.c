/* Downloads, resizes and uploads 1,000 images, all three at once. Usage: pipeline ADDRESS:PORT */
#include <stdio.h>

#include "web.h"

#ifndef IMAGES
#define IMAGES 1000
#endif

static gyre_http_client *client;
static int uploaded;

static void free_image(void *item) {
    struct document *image = item;
    gyre_free(image->data);
    gyre_free(image);
}

static int download(void *site, void *image, void **out) {
    *out = image; /* after an error too: it then goes to the next stage's `drop` */
    return web_exchange(client, "GET", site, image);
}

/* Stands for real work: it keeps every other byte. */
static int halve(void *item) {
    struct document *image = item;
    image->size /= 2;
    for (size_t i = 0; i < image->size; i++)
        image->data[i] = image->data[2 * i];
    return 0;
}

static int resize(void *unused, void *image, void **out) {
    *out = image;
    return gyre_blocking(halve, image); /* on a pool thread, so the transfers go on */
}

static int upload(void *site, void *image, void **out) {
    int err = web_exchange(client, "PUT", site, image);
    if (!err) uploaded++;
    free_image(image);
    return err;
}

static int feed(gyre_pipeline *pipeline) {
    int err = 0;
    for (int i = 0; i < IMAGES && !err; i++) {
        struct document *image = gyre_alloc(sizeof *image);
        if (!image) return -ENOMEM;
        *image = (struct document){.number = i};
        err = gyre_pipeline_send(pipeline, image); /* parks while the downloads are behind */
        if (err) free_image(image);
    }
    return err;
}

static int run_pipeline(gyre_scope *scope, void *site) {
    gyre_stage stages[] = {
        {.fn = download, .arg = site, .workers = 50, .drop = free_image},
        {.fn = resize, .workers = 4, .drop = free_image},
        {.fn = upload, .arg = site, .workers = 50, .drop = free_image},
    };
    gyre_pipeline *pipeline;
    int err = gyre_pipeline_new(&pipeline, scope, stages, 3, NULL);
    if (err) return err;

    int fed = feed(pipeline);
    err = gyre_pipeline_end(pipeline); /* each stage drains in turn */
    return err ? err : fed;
}

static int process_images(void *site) {
    int err = gyre_http_client_new(&client, &(gyre_http_client_options){.per_host = 100});
    if (err) return err;

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    err = run_pipeline(&scope, site);
    if (err) gyre_scope_fail(&scope, err);
    err = gyre_scope_end(&scope);
    gyre_http_client_free(client);
    return err;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: pipeline ADDRESS:PORT\n", stderr);
        return 2;
    }
    int err = gyre_run(process_images, argv[1]);
    printf("%d images uploaded\n", uploaded);
    if (err) fprintf(stderr, "pipeline: %s\n", gyre_strerror(err));
    return err != 0;
}
