/* The client's parts. A request borrows an exchange from a connection, which the pool owns. */
#ifndef GYRE_HTTP_CLIENT_CLIENT_H
#define GYRE_HTTP_CLIENT_CLIENT_H

#include <gyre/http_client.h>
#include <gyre/park.h>
#include <gyre/timer.h>

/* One hop of a request, as it is to be sent. */
struct message {
    gyre_slice method;
    const gyre_url *url;
    gyre_http_header *headers; /* all but those that frame the body */
    size_t header_count;
    gyre_slice body;
    gyre_stream *body_stream;
    int64_t body_size; /* -1 if unknown */
    bool has_body;     /* even an empty one, which is then announced */
    bool wants_decoding, wants_jar, asks_to_close, through_proxy;
    gyre_buffer *storage, *cookies, *authorization;
};

/* Each protocol's response starts with this, and frees `owned_url` with it. */
struct response {
    gyre_http_response visible;
    gyre_url *owned_url;
    bool until_close; /* nothing marks the end of its body */
};

struct connection;

/* What a version of HTTP provides. */
struct protocol {
    /* Uses one borrowed exchange. On success the response gives it back in time; on failure it is
     * still the caller's. -GYRE_EHTTP_NO_RESPONSE says that the server has sent nothing, and
     * -GYRE_EHTTP_REFUSED that it has done nothing. */
    int (*exchange)(struct connection *connection, const struct message *message,
                    struct response **response);
    /* For one that multiplexes, and so watches its own stream: closes that. Else NULL. */
    void (*close)(struct connection *connection);
};

struct connection {
    const struct protocol *protocol;
    void *session; /* the protocol's */
    gyre_stream *stream;
    gyre_socket *socket;
    struct origin *origin;
    gyre_http_client *client;
    size_t exchanges, capacity; /* borrowed now, and at most */
    bool reused;
    bool greeted;          /* a multiplexing server has said how many exchanges it takes */
    bool settling;         /* until then it counts as being dialled, and lends only its first */
    bool to_proxy;         /* requests name their whole URL */
    bool spent;            /* it lends no more, and closes after its last exchange */
    bool lending, resting; /* it is in with_room; in idle */
    gyre_link with_room, idle;
    unsigned idle_since; /* a count of sweeps */
};

struct proxy {
    gyre_url *url; /* or NULL */
    int error;     /* the environment names one that we cannot use */
    gyre_buffer *authorization;
};

struct gyre_http_client {
    gyre_http_client_options options; /* its strings are not kept */
    gyre_slice user_agent;
    gyre_tls *tls;
    struct proxy proxies[2]; /* these two by url->secure */
    struct origin *origins[2];
    const char *no_proxy;
    gyre_list idle; /* the longest idle first */
    size_t idle_count;
    gyre_timer idle_timer;
    unsigned sweeps;
    size_t window_growth; /* bytes by which HTTP/2 streams have widened their windows */
    size_t answers;       /* so far */
    size_t holders;       /* its owner, its origins, and requests under way */
    bool closed;
    char text[];
};

extern const struct protocol gyre__http1;

/* client.c */
void gyre__client_release(gyre_http_client *client);
int gyre__client_tls(gyre_http_client *client, gyre_tls **tls);

/* message.c. Only the origin of `first_url` gets the request's own headers and credentials. Free
 * the message after a failure too. */
int gyre__message_init(struct message *message, gyre_http_client *client,
                       const gyre_http_request *request, const gyre_url *first_url);
void gyre__message_free(struct message *message);
bool gyre__may_be_repeated(const struct message *message);

/* Shows what follows the first `sent` bytes of `body_stream`; empty at its end. A stream of another
 * size than was announced gives -GYRE_EEOF or -EMSGSIZE. Cancel point. */
int gyre__message_next_piece(const struct message *message, uint64_t sent, gyre_slice *piece);

/* Sets `*value` to "Basic ...", from a URL's user and password or else from `credentials`. */
int gyre__basic_authorization(gyre_buffer **value, const gyre_url *url, const char *credentials);

/* proxy.c */
int gyre__proxies_init(gyre_http_client *client, const char *given);
void gyre__proxies_free(gyre_http_client *client);
const struct proxy *gyre__proxy_for(const gyre_http_client *client, const gyre_url *url);
int gyre__proxy_tunnel(gyre_http_client *client, const struct proxy *proxy, gyre_stream *stream,
                       const gyre_url *url);

/* dial.c: gives `connection` its stream and its protocol. Cancel point. */
int gyre__connection_open(struct connection *connection, const gyre_url *url);

/* pool.c */

/* Borrows an exchange, dialling or waiting for one. Cancel point. */
int gyre__pool_borrow(gyre_http_client *client, const gyre_url *url,
                      struct connection **connection);

/* Trades a failed HTTP/1 exchange for one on a new connection, without queueing. Cancel point. */
int gyre__pool_redial(struct connection **connection, const gyre_url *url);

void gyre__pool_give_back(struct connection *connection, bool reusable);

/* Call it after changing `capacity` or setting `spent`. It may close the connection. */
void gyre__pool_reconsider(struct connection *connection);

/* Returns false if none is idle. */
bool gyre__pool_close_one_idle(gyre_http_client *client);
void gyre__pool_close(gyre_http_client *client);

/* http1_exchange.c: leaves the head unconsumed in `*bytes`. */
int gyre__http1_read_head(gyre_stream *stream, bool answers_head, gyre_http1_head *head,
                          gyre_slice *bytes);

/* http1_body_stream.c: `head` lies in `head_bytes`, at the front of the connection's input. */
int gyre__http1_response_new(struct connection *connection, const gyre_http1_head *head,
                             gyre_slice head_bytes, struct response **response);

/* http2_session.c */
int gyre__http2_start(struct connection *connection);

/* response.c: stores its cookies, and finds where it redirects to, if anywhere. */
struct response_notes {
    gyre_slice location;
    bool coded;
};
int gyre__response_scan(gyre_http_client *client, const gyre_http_response *response,
                        struct response_notes *notes);

/* Whether the URL names a compressed file, such as x.tar.gz; and if so in which format. */
bool gyre__names_compressed_file(const gyre_url *url, gyre_coding *format);

/* Closes the response if it fails. */
int gyre__response_decode(gyre_http_client *client, struct response *response,
                          const struct response_notes *notes, const gyre_url *first_url);

#endif
