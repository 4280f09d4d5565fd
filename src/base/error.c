#include <gyre/error.h>
#include <limits.h>
#include <string.h>

#include "base/util.h"

static const struct {
    int code;
    const char *text;
} descriptions[] = {
    {GYRE_EEOF, "Unexpected end of stream"},
    {GYRE_EBROKEN, "An earlier write was cut part-way"},
    {GYRE_EADDRESS, "Not a valid address"},
    {GYRE_ESTACKS, "No room for another task stack: raise the sysctl vm.max_map_count"},
    {GYRE_ESETTING, "GYRE_BACKEND or GYRE_DISABLE holds an unknown word"},
    {GYRE_EDNS_NOT_FOUND, "Host name not found"},
    {GYRE_EDNS_TIMEOUT, "The name server did not answer"},
    {GYRE_EDNS_FAILED, "The name server failed or could not be reached"},
    {GYRE_EURL_RELATIVE, "Not a URL: it must start with http:// or https://"},
    {GYRE_EURL_SCHEME, "The URL's scheme is neither http nor https"},
    {GYRE_EURL_HOST, "The URL's host is missing or invalid"},
    {GYRE_EURL_PORT, "The URL's port is not a number from 0 to 65535"},
    {GYRE_EURL_ENCODING, "The URL is not valid UTF-8"},
    {GYRE_EURL_TOO_LONG, "The URL is longer than 64 KiB"},
    {GYRE_EHTTP_START_LINE, "The first line is not HTTP/1"},
    {GYRE_EHTTP_HEADER, "Malformed HTTP header"},
    {GYRE_EHTTP_HEAD_TOO_LARGE, "The HTTP headers are larger than 256 KiB"},
    {GYRE_EHTTP_LENGTH, "Invalid or conflicting Content-Length"},
    {GYRE_EHTTP_CODING, "Unsupported Transfer-Encoding"},
    {GYRE_EHTTP_CHUNK, "Malformed chunk in the HTTP body"},
    {GYRE_EHTTP_TRUNCATED, "The connection ended before the response did"},
    {GYRE_EHTTP_NO_RESPONSE, "The server closed the connection without answering"},
    {GYRE_EHTTP_STATUS, "The HTTP status is not a success"},
    {GYRE_ETLS_UNSUPPORTED, "This version of Gyre has no TLS, so it cannot fetch https URLs"},
    {GYRE_ELIST_ENCODING, "The list is not UTF-8 text (UTF-16, or compressed?): save it as UTF-8"},
    {GYRE_ELIST_COLUMNS, "The line holds more than a URL: give one URL a line, and nothing else"},
    {GYRE_EFOREIGN_FILE, "A file that Gyre did not write is in the way"},
    {GYRE_ERECORD_DAMAGED, "The record of downloads in .gyre/ is damaged"},
    {GYRE_ERECORD_NEWER, "The record of downloads in .gyre/ is from a newer version of Gyre"},
};

const char *gyre_strerror(int error) {
    int code = error < 0 && error != INT_MIN ? -error : error;
    for (size_t i = 0; i < COUNT_OF(descriptions); i++)
        if (descriptions[i].code == code) return descriptions[i].text;
    return strerrordesc_np(code) ?: "Unknown error";
}
