/* Headers, cookies and the proxy may hold secrets, so no message here repeats their values. */
#include "cli/fetch/network.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

enum {
    COOKIE_FILE_MAX = 64 << 20
};

static int out_of_memory(void) {
    return complain("cannot start: %s", gyre_strerror(-ENOMEM));
}

static int set_up_resolver(const struct network_settings *settings) {
    int err = settings->dns_servers ? gyre_dns_set_servers(settings->dns_servers) : 0;
    if (err)
        return complain("cannot use --dns-servers '%s': %s", settings->dns_servers,
                        gyre_strerror(err));
    for (size_t i = 0; i < settings->overrides.count; i++) {
        const char *rule = settings->overrides.items[i];
        if ((err = gyre_dns_override(rule)) == -ENOMEM) return out_of_memory();
        if (err) return complain("--resolve takes HOST:PORT:ADDRESS[,ADDRESS]..., not '%s'", rule);
    }
    return 0;
}

static int add_headers(struct network *self, const struct text_list *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        if (strpbrk(line, "\r\n")) return complain("-H cannot hold a CR or LF");
        if (!gyre_http_is_sendable_header(line))
            return complain(
                "-H takes 'Name: value', other than Content-Length or Transfer-Encoding");
        if (!text_list_add(&self->headers, line)) return out_of_memory();
    }
    return 0;
}

static int load_cookie_file(gyre_cookies *jar, const char *path) {
    gyre_stream *file;
    int err = gyre_stream_open(&file, path, O_RDONLY);
    size_t line = 0;
    if (!err) {
        const char *text;
        ssize_t size = gyre_peek(file, COOKIE_FILE_MAX, &text);
        err = size >= COOKIE_FILE_MAX ? -EFBIG
              : size <= 0             ? (int)size
                          : gyre_cookies_load(jar, (gyre_slice){text, (size_t)size}, &line);
        gyre_close(file);
    }
    if (err == -GYRE_ECOOKIE_FILE)
        return complain("cannot use -b '%s': line %zu: %s", path, line, gyre_strerror(err));
    return err ? complain("cannot use -b '%s': %s", path, gyre_strerror(err)) : 0;
}

static int append_cookie_text(gyre_buffer **line, const char *text) {
    const char *lead = *line ? "; " : "Cookie: ";
    int err = gyre_buffer_append(line, lead, strlen(lead))
                  ?: gyre_buffer_append(line, text, strlen(text));
    return err ? out_of_memory() : 0;
}

/* As in curl, a value with "=" is cookies, and any other names a file. */
static int add_cookies(struct network *self, const struct text_list *values) {
    if (gyre_cookies_new(&self->jar)) return out_of_memory();
    for (size_t i = 0; i < values->count; i++) {
        const char *value = values->items[i];
        if (*value && (strchr(value, '=') ? append_cookie_text(&self->cookie_line, value)
                                          : load_cookie_file(self->jar, value)))
            return EXIT_USAGE;
    }
    if (!self->cookie_line) return 0;
    if (gyre_buffer_append(&self->cookie_line, "", 1)) return out_of_memory();
    const char *line = gyre_buffer_bytes(self->cookie_line).data;
    if (!gyre_http_is_sendable_header(line))
        return complain("-b cannot hold a CR, LF or other control character");
    return text_list_add(&self->headers, line) ? 0 : out_of_memory();
}

static int check_readable(const char *option, const char *path) {
    if (!path || access(path, R_OK) == 0) return 0;
    return complain("cannot use %s '%s': %s", option, path, gyre_strerror(last_error()));
}

static int check_tls_files(const gyre_tls_options *tls) {
    if (tls->key_file && !tls->certificate_file) return complain("--key needs --cert");
    return check_readable("--cacert", tls->ca_file) ?: check_readable("--cert", tls->certificate_file) ?: check_readable("--key", tls->key_file);
}

static int refuse_client(const gyre_tls_options *tls, int error) {
    if (error == -ENOMEM) return out_of_memory();
    if (error == -EINVAL) return complain("-A cannot hold a CR, LF or other control character");
    const char *culprit = error == -GYRE_EPROXY_URL ? "--proxy"
                          : !tls->certificate_file  ? "--cacert"
                          : !tls->ca_file           ? "--cert or --key"
                                                    : "--cacert, --cert or --key";
    return complain("cannot use %s: %s", culprit, gyre_strerror(error));
}

int network_open(struct network *self, const struct network_settings *settings,
                 gyre_fetch_options *options) {
    if (set_up_resolver(settings) || add_headers(self, &settings->headers) ||
        add_cookies(self, &settings->cookies) || check_tls_files(&settings->tls))
        return EXIT_USAGE;
    options->headers = self->headers.items;
    options->credentials = settings->credentials;
    options->http.user_agent = settings->user_agent;
    options->http.tls = settings->tls;
    options->http.http1_only = settings->http1_only;
    options->http.proxy = settings->proxy;
    options->http.cookies = self->jar;
    int err = gyre_fetch_client_new(&self->client, options);
    options->client = self->client;
    return err ? refuse_client(&settings->tls, err) : 0;
}

void network_close(struct network *self) {
    gyre_http_client_free(self->client);
    gyre_cookies_free(self->jar);
    gyre_buffer_free(self->cookie_line);
    free(self->headers.items);
}

void network_settings_free(struct network_settings *settings) {
    free(settings->headers.items);
    free(settings->cookies.items);
    free(settings->overrides.items);
}
