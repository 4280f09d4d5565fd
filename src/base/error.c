#include <gyre/error.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/setting.h"
#include "base/util.h"

static const struct {
    int code;
    const char *text;
} descriptions[] = {
    {GYRE_EEOF, "Unexpected end of stream"},
    {GYRE_EBROKEN, "An earlier write was cut part-way"},
    {GYRE_EADDRESS, "Not a valid address"},
    {GYRE_ESTACKS, "No room for another task stack: raise the sysctl vm.max_map_count"},
    {GYRE_ESETTING, "A GYRE_ environment variable has a value that cannot be used"},
    {GYRE_ECHECK, "A check failed"},
    {GYRE_EHUNG, "Still running at the time limit"},
    {GYRE_ELEAK, "Memory, a socket or a descriptor was left behind"},
    {GYRE_EDNS_NOT_FOUND, "Host name not found"},
    {GYRE_EDNS_TIMEOUT, "The name server did not answer"},
    {GYRE_EDNS_FAILED, "The name server failed or could not be reached"},
    {GYRE_EURL_RELATIVE, "Not a URL: it must start with http:// or https://"},
    {GYRE_EURL_SCHEME,
     "The URL's scheme is missing or wrong: it must start with http:// or https://"},
    {GYRE_EURL_HOST, "The URL's host is missing or invalid"},
    {GYRE_EURL_PORT, "The URL's port is not a number from 0 to 65535"},
    {GYRE_EURL_ENCODING, "The URL is not valid UTF-8"},
    {GYRE_EURL_TOO_LONG, "The URL is longer than 64 KiB"},
    {GYRE_EHTTP_START_LINE, "The first line is not HTTP/1"},
    {GYRE_EHTTP_HEADER, "Malformed HTTP header"},
    {GYRE_EHTTP_HEAD_TOO_LARGE, "The HTTP headers are larger than the limit"},
    {GYRE_EHTTP_LENGTH, "Invalid or conflicting Content-Length"},
    {GYRE_EHTTP_CODING, "Unsupported Transfer-Encoding, or more than two content codings"},
    {GYRE_EHTTP_CHUNK, "Malformed chunk in the HTTP body"},
    {GYRE_EHTTP_TRUNCATED, "The connection ended before the response did"},
    {GYRE_EHTTP_NO_RESPONSE, "The server closed the connection without answering"},
    {GYRE_EHTTP_STATUS, "The HTTP status is not a success"},
    {GYRE_EHTTP_REFUSED, "The server kept refusing the request"},
    {GYRE_EHTTP2_PROTOCOL, "The server broke the rules of HTTP/2"},
    {GYRE_EHTTP_REDIRECTS, "More than 20 redirects"},
    {GYRE_EHTTP_LOCATION, "A redirect leads to something that is not an http or https URL"},
    {GYRE_EHTTP_CORRUPT, "The compressed body is damaged"},
    {GYRE_EHTTP_BOMB, "The compressed body expands beyond the limit"},
    {GYRE_EPROXY_URL, "The proxy is not of the form [http://][user:password@]host[:port]"},
    {GYRE_EPROXY_AUTH, "The proxy wants a valid user name and password"},
    {GYRE_EPROXY_REFUSED, "The proxy would not connect to the server"},
    {GYRE_ECOOKIE_FILE, "Not a line of a Netscape cookie file"},
    {GYRE_EHTTP_TARGET, "The request's target is not a path or an http URL, or holds %00 or #"},
    {GYRE_EHTTP_EXPECTATION, "The request expects something other than 100-continue"},
    {GYRE_EHTTP_UNANSWERED, "The handler returned without a whole response"},
    {GYRE_ETLS_EXPIRED, "The certificate has expired, or is not valid yet"},
    {GYRE_ETLS_SELF_SIGNED, "The certificate is self-signed"},
    {GYRE_ETLS_UNTRUSTED,
     "The certificate is not from a trusted authority, or its chain is incomplete"},
    {GYRE_ETLS_WRONG_NAME, "The certificate is for another host name"},
    {GYRE_ETLS_CERTIFICATE, "The certificate is missing or invalid"},
    {GYRE_ETLS_REFUSED,
     "The peer refused the TLS connection; it may want a client certificate or another version"},
    {GYRE_ETLS_PROTOCOL, "The peer does not speak TLS 1.2 or 1.3 properly"},
    {GYRE_ETLS_FILE, "The file holds no usable PEM certificate, or no key that matches"},
    {GYRE_ETLS_TRUNCATED, "The TLS connection ended without close_notify"},
    {GYRE_ELIST_ENCODING, "The list is not UTF-8 text (UTF-16, or compressed?): save it as UTF-8"},
    {GYRE_ELIST_COLUMNS, "The line holds more than a URL: give one URL a line, and nothing else"},
    {GYRE_EFOREIGN_FILE, "A file that Gyre did not write is in the way"},
    {GYRE_ERECORD_DAMAGED, "The record of downloads in .gyre/ is damaged"},
    {GYRE_ERECORD_NEWER, "The record of downloads in .gyre/ is from a newer version of Gyre"},
    {GYRE_ETOO_LARGE, "The body is larger than the limit"},
    {GYRE_ETOO_SLOW, "The response is arriving too slowly"},
    {GYRE_ETIME_LIMIT, "The URL has used up its time limit"},
    {GYRE_ELIST_JSON, "The line is not a JSON object with a \"url\" string"},
    {GYRE_ELIST_OUT, "\"out\" must be the relative path of a file inside the output folder"},
    {GYRE_ELIST_SHA256, "\"sha256\" must be 64 hexadecimal digits"},
    {GYRE_ELIST_PASSWORD, "The URL's password is hidden as ***"},
    {GYRE_ELIST_SKIPPED, "A crawl skipped this URL; to fetch it, leave out \"skipped\""},
    {GYRE_ECHECKSUM, "The body does not have the SHA-256 that the list gives"},
    {GYRE_ENAME_TAKEN, "The name in \"out\" belongs to another URL"},
    {GYRE_EPRIVATE_ADDRESS, "The address is loopback, private or link-local"},
    {GYRE_ECRAWL_DAMAGED, "The state of the crawl in .gyre/ is damaged"},
    {GYRE_ECRAWL_NEWER, "The state of the crawl in .gyre/ is from a newer version of Gyre"},
    {GYRE_ECRAWL_HOSTS, "A host must be NAME, NAME:PORT or *.NAME"},
    {GYRE_EROBOTS_UNAVAILABLE, "robots.txt answers with a server error, so nothing may be fetched"},
    {GYRE_ESEED_SKIPPED, "The seed cannot be crawled"},
    {GYRE_ESITEMAP, "Not a well-formed sitemap"},
    {GYRE_EFRAGMENT, "The page has no element with this id"},
    {GYRE_EREDIS_ABSENT, "This build of Gyre lacks hiredis: configure it with -Dredis=enabled"},
    {GYRE_EREDIS_URL, "The server must be redis://HOST:PORT/DB, without TLS"},
    {GYRE_EREDIS_NAME, "A job's name is up to 64 letters, digits, '.', '_' and '-'"},
    {GYRE_EREDIS_AUTH, "The password for Redis is missing or wrong"},
    {GYRE_EREDIS_PROTOCOL, "The server does not answer as Redis does"},
    {GYRE_EREDIS_REFUSED, "Redis refused a command"},
    {GYRE_EREDIS_LOST, "Redis did not come back in time"},
    {GYRE_EREDIS_NO_JOB, "Redis has no such job: it was never made, was removed, or was not saved"},
    {GYRE_EREDIS_SCOPE, "The job has another command, other seeds or other scope options"},
    {GYRE_EREDIS_PACE, "The job's workers have another limit per host, or another delay"},
    {GYRE_EREDIS_IN_USE, "The job still has workers"},
    {GYRE_EREDIS_REMOVING, "The job is partly removed"},
    {GYRE_EREDIS_FORGOT, "Redis has lost URLs that this worker added: run the command again"},
};

static THREAD_LOCAL char refused_setting[144];

int gyre__refuse_setting(const char *variable, const char *takes, gyre_slice word) {
    const size_t most = 32;
    snprintf(refused_setting, sizeof refused_setting, "%s takes %s, not '%.*s%s'", variable, takes,
             (int)min_size(word.size, most), word.data, word.size > most ? "..." : "");
    for (char *c = refused_setting; *c; c++)
        if (*c < ' ' || *c > '~') *c = '?';
    return -GYRE_ESETTING;
}

const char *gyre_strerror(int error) {
    int code = error < 0 && error != INT_MIN ? -error : error;
    if (code == GYRE_ESETTING && *refused_setting) return refused_setting;
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (descriptions[i].code == code) return descriptions[i].text;
    return strerrordesc_np(code) ?: "Unknown error";
}
