#include "server.h"

#include "assets.h"
#include "json_text.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    MOST_BODY_BYTES = 64 * 1024,
    MOST_HEADER_BYTES = 32 * 1024,
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 30
};

struct server {
    struct MHD_Daemon *daemon;
    struct request_queue *queue;
    struct address address;
};

struct upload {
    size_t size;
    char bytes[MOST_BODY_BYTES];
};

static const char *const common_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; "
                                "connect-src 'self'; img-src data:; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

/* Takes over `response`, which may be null. */
static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     const char *type, struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;

    bool sound = MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; sound && i < sizeof common_headers / sizeof *common_headers; i++)
        sound = MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    sound = sound && MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return sound ? MHD_YES : MHD_NO;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
    json_t *body = reply.body ? reply.body : json_pack("{ss}", "error", "out of memory");
    size_t size = 0;
    char *text = json_text_write(body, &size);
    struct MHD_Response *response = NULL;

    if (text)
        response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
    free(text);
    json_decref(body);
    return send_response(connection, reply.status, "application/json", response);
}

static const char *media_type(const char *name)
{
    if (strstr(name, ".js"))
        return "text/javascript; charset=utf-8";
    return strstr(name, ".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

static enum MHD_Result send_asset(struct MHD_Connection *connection, const char *name)
{
    for (const struct asset *asset = assets; asset->name; asset++) {
        if (!strcmp(asset->name, name))
            return send_response(connection, MHD_HTTP_OK, media_type(name),
                                 MHD_create_response_from_buffer(strlen(asset->text),
                                                                 (void *)asset->text,
                                                                 MHD_RESPMEM_PERSISTENT));
    }
    return send_reply(connection, reply_error(MHD_HTTP_NOT_FOUND, "there is no such page"));
}

/* Another name that leads to 127.0.0.1 may belong to a web site. */
static bool is_own_host(const struct server *server, const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost"};
    const unsigned port = server->address.port;
    char own[sizeof "127.0.0.1:65535"];

    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        snprintf(own, sizeof own, "%s:%u", names[i], port);
        if (!strcasecmp(host, own) || (port == 80 && !strcasecmp(host, names[i])))
            return true;
    }
    return false;
}

static bool is_same_origin(const char *origin, const char *host)
{
    static const char scheme[] = "http://";

    return !strncmp(origin, scheme, strlen(scheme)) && !strcasecmp(origin + strlen(scheme), host);
}

/* Takes the same time wherever a guess goes wrong. */
static bool has_token(const struct server *server, const char *url)
{
    unsigned difference = 0;

    if (strlen(url) < TOKEN_LENGTH + 2 || url[0] != '/' || url[TOKEN_LENGTH + 1] != '/')
        return false;
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        difference |= (unsigned char)(url[i + 1] ^ server->address.token[i]);
    return !difference;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Judges a request by its head, before any of its body is read. The status is zero if it passes. */
static struct reply check_head(const struct server *server, struct MHD_Connection *connection,
                               const char *url, const char *method)
{
    const char *host = header(connection, "Host");
    const char *origin = header(connection, "Origin");
    const char *length = header(connection, "Content-Length");

    if (!is_own_host(server, host))
        return reply_error(MHD_HTTP_FORBIDDEN, "the Host header does not name this server");
    if (origin && !is_same_origin(origin, host))
        return reply_error(MHD_HTTP_FORBIDDEN, "requests from other origins are refused");
    if (!has_token(server, url))
        return reply_error(
            MHD_HTTP_FORBIDDEN,
            "this is not the address of the present run. If it worked before, its run has ended. "
            "Each run logs an address with a new token; use all of it, with its last /");
    if (strcmp(method, "GET") != 0 && strcmp(method, "POST") != 0)
        return reply_error(MHD_HTTP_NOT_IMPLEMENTED, "only GET and POST are served");
    if (header(connection, "Transfer-Encoding"))
        return reply_error(MHD_HTTP_LENGTH_REQUIRED, "a body needs a Content-Length");
    if (length && strtoull(length, NULL, 10) > MOST_BODY_BYTES)
        return reply_error(MHD_HTTP_CONTENT_TOO_LARGE, "a body may have at most %d bytes",
                           MOST_BODY_BYTES);
    return (struct reply){0};
}

static enum MHD_Result add_parameter(void *data, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    return json_object_set_new_nocheck(data, key, json_string_nocheck(value ? value : ""))
               ? MHD_NO
               : MHD_YES;
}

static struct reply ask(const struct server *server, struct MHD_Connection *connection,
                        struct request *request, const struct upload *upload)
{
    json_error_t error = {.text = "it is something else"};
    struct reply reply;

    if (request->is_post && upload->size) {
        json_error_t parsed;

        request->arguments =
            json_text_read(upload->bytes, upload->size, JSON_REJECT_DUPLICATES, &parsed);
        error = request->arguments ? error : parsed;
    } else {
        request->arguments = json_object();
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                                  request->arguments);
    }
    if (json_is_object(request->arguments))
        reply = request_queue_ask(server->queue, request);
    else
        reply = reply_error(MHD_HTTP_BAD_REQUEST, "the body must be a JSON object: %s", error.text);
    json_decref(request->arguments);
    return reply;
}

static enum MHD_Result respond(const struct server *server, struct MHD_Connection *connection,
                               const char *path, const char *method, const struct upload *upload)
{
    static const char api[] = "api/";

    if (strncmp(path, api, strlen(api)) != 0)
        return send_asset(connection, *path ? path : "page.html");

    struct request request = {.is_post = !strcmp(method, "POST"), .name = path + strlen(api)};
    return send_reply(connection, ask(server, connection, &request, upload));
}

/* Called for a request's head, for each piece of its body, and once more at its end. */
static enum MHD_Result handle(void *data, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **state)
{
    const struct server *server = data;
    struct upload *upload = *state;

    (void)version;
    if (!upload) {
        const struct reply refusal = check_head(server, connection, url, method);

        if (refusal.status)
            return send_reply(connection, refusal);
        *state = calloc(1, sizeof *upload);
        return *state ? MHD_YES : MHD_NO;
    }
    if (!*piece_size)
        return respond(server, connection, url + TOKEN_LENGTH + 2, method, upload);
    if (*piece_size > sizeof upload->bytes - upload->size)
        return MHD_NO;
    memcpy(upload->bytes + upload->size, piece, *piece_size);
    upload->size += *piece_size;
    *piece_size = 0;
    return MHD_YES;
}

static void forget_request(void *data, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode reason)
{
    (void)data;
    (void)connection;
    (void)reason;
    free(*state);
    *state = NULL;
}

static bool make_token(char *token)
{
    uint8_t bytes[TOKEN_LENGTH / 2];

    if (getentropy(bytes, sizeof bytes))
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

/* Done here, not by the library, for the reason of a failure and to know the port in advance. */
static bool listen_on_loopback(int listener, uint16_t *port)
{
    struct sockaddr_in local = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof local;
    const int yes = 1;

    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) ||
        bind(listener, (struct sockaddr *)&local, size) || listen(listener, MOST_CONNECTIONS) ||
        getsockname(listener, (struct sockaddr *)&local, &size))
        return false;
    *port = ntohs(local.sin_port);
    return true;
}

static struct MHD_Daemon *start_daemon(struct server *server, int listener)
{
    const unsigned flags =
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;

    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, handle, server,
                            MHD_OPTION_LISTEN_SOCKET, listener,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_HEADER_BYTES,
                            MHD_OPTION_NOTIFY_COMPLETED, forget_request, NULL,
                            MHD_OPTION_END);
    /* clang-format on */
}

struct server *server_start(struct address *address, struct request_queue *queue)
{
    struct server *server = calloc(1, sizeof *server);
    const int listener =
        server ? socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;

    if (listener >= 0 && (address->token[0] || make_token(address->token)) &&
        listen_on_loopback(listener, &address->port)) {
        server->queue = queue;
        server->address = *address;
        server->daemon = start_daemon(server, listener);
        if (server->daemon)
            return server;
    }

    const int reason = errno;
    if (listener >= 0)
        close(listener);
    free(server);
    errno = reason;
    return NULL;
}

void server_stop(struct server *server)
{
    if (server)
        MHD_stop_daemon(server->daemon);
    free(server);
}
