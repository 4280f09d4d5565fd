/* Prints the title of each page of a site, leaving out its drafts. Usage: crawl_titles URL */
#include <gyre.h>
#include <gyre/crawl.h>
#include <stdio.h>
#include <string.h>

static bool is_published(void *unused, const gyre_crawl_link *link) {
    return !strstr(link->url->href.data, "/drafts/");
}

/* Where the text of the title begins, or the end of the page. */
static const char *find_title(gyre_slice page) {
    const size_t size = strlen("<title>");
    for (size_t at = 0; at + size <= page.size; at++)
        if (memcmp(page.data + at, "<title>", size) == 0) return page.data + at + size;
    return page.data + page.size;
}

static int print_title(void *unused, const gyre_crawl_page *page) {
    const char *end = page->body.data + page->body.size;
    printf("%s\t", page->url->href.data);
    for (const char *c = find_title(page->body); c < end && *c != '<'; c++)
        putchar(*c >= ' ' && *c <= '~' ? *c : '?'); /* a server's text is not for a terminal */
    putchar('\n');
    return 0;
}

static int crawl_site(void *seed) {
    gyre_fetch_progress progress = {0};
    const gyre_crawl_options options = {
        .filter = is_published, .on_page = print_title, .fetch.progress = &progress};
    gyre_crawl *crawl;
    int err = gyre_crawl_new(&crawl, &options);
    if (err) return err;
    err = gyre_crawl_add_seed(crawl, seed) ?: gyre_crawl_run(crawl, NULL, NULL);
    gyre_crawl_free(crawl);
    return err ? err : progress.failed > 0;
}

int main(int argc, char **argv) {
    int result = argc == 2 ? gyre_run(crawl_site, argv[1]) : -EINVAL;
    if (result < 0) fprintf(stderr, "crawl_titles: %s\n", gyre_strerror(result));
    return result != 0;
}
