/* The fetch work on libcurl's multi interface, reusing its easy handles. */
#include "../../common/fetch_work.h"

#include <curl/curl.h>

static struct fetch_work work;
static struct fetch fetches[CONCURRENCY];
static CURLM *multi;

static size_t count_body(char *data, size_t size, size_t count, void *fetch) {
    ((struct fetch *)fetch)->body_size += size * count;
    return size * count;
}

static void start_next(CURL *easy, struct fetch *fetch) {
    if (!fetch_take(&work, fetch)) return;
    curl_easy_setopt(easy, CURLOPT_URL, fetch->url);
    expect(curl_multi_add_handle(multi, easy) == CURLM_OK, "curl_multi_add_handle to succeed");
}

static void finish(CURL *easy, CURLcode result) {
    char *private;
    long status;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &private);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    struct fetch *fetch = (struct fetch *)private;
    if (result != CURLE_OK) fail(fetch->url, curl_easy_strerror(result));
    fetch_finish(&work, fetch, status);
    curl_multi_remove_handle(multi, easy);
    start_next(easy, fetch);
}

static CURL *new_handle(struct fetch *fetch) {
    CURL *easy = curl_easy_init();
    expect(easy != NULL, "an easy handle");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, count_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, fetch);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, fetch);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    return easy;
}

int main(int argc, char **argv) {
    fetch_work_configure(&work, argc, argv);
    expect(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK, "libcurl to start");
    multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 256L);

    fetch_work_begin(&work, argv[1]);
    for (size_t i = 0; i < work.concurrency; i++)
        start_next(new_handle(&fetches[i]), &fetches[i]);
    while (work.finished < work.count) {
        int left;
        size_t finished_before = work.finished;
        expect(curl_multi_perform(multi, &left) == CURLM_OK, "curl_multi_perform to succeed");
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &left));)
            finish(message->easy_handle, message->data.result);
        if (work.finished == finished_before) curl_multi_poll(multi, NULL, 0, 1000, NULL);
    }
    fetch_work_end(&work);
    return 0;
}
