/* Prints the URLs in the HTML on its standard input. It needs no loop. */
#include <gyre/error.h>
#include <gyre/links.h>
#include <stdio.h>

static int print_url(void *unused, const gyre_reference *reference) {
    for (size_t i = 0; i < reference->text.size; i++) {
        unsigned char c = (unsigned char)reference->text.data[i];
        printf(c > ' ' && c <= '~' ? "%c" : "%%%02X", c); /* a page's text is not for a terminal */
    }
    putchar('\n');
    return 0;
}

int main(void) {
    char piece[4096];
    size_t size;
    gyre_links *links = NULL;
    int err = gyre_links_new(&links, GYRE_LINKS_HTML, (gyre_slice){"", 0}, print_url, NULL, 0);
    while (!err && (size = fread(piece, 1, sizeof piece, stdin)) > 0)
        err = gyre_links_feed(links, piece, size);
    if (!err) err = gyre_links_finish(links);
    gyre_links_free(links);

    if (!err && ferror(stdin)) err = -EIO;
    if (err) fprintf(stderr, "print_links: %s\n", gyre_strerror(err));
    return err != 0;
}
