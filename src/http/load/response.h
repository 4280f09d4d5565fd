/* Finds where each response ends, and keeps nothing of it. */
#ifndef GYRE_HTTP_LOAD_RESPONSE_H
#define GYRE_HTTP_LOAD_RESPONSE_H

#include <gyre/http1.h>

#include "http/load/request.h"

/* Zeroed, it stands before a response. */
struct load_response {
    gyre_http1_body body;
    size_t unfinished_head; /* so many bytes were left, to be shown again with more */
    size_t echoed;
    int status; /* 0 for an echo */
    bool in_body, until_close, is_last;
};

/* Takes from `*bytes` what belongs to the response. Returns 1 if that ended it, 0 if more must
 * come, a -GYRE_EHTTP_*, or -EBADMSG for an echo that differs. */
int gyre__load_response_take(struct load_response *response, const struct load_request *request,
                             gyre_slice *bytes);

#endif
