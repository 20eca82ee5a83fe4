/*
 * A running server, as a command sees it. A request is sent again for as long as that is safe, and a failure says
 * which exit status it deserves.
 */
#ifndef TARN_CLI_REMOTE_REMOTE_H
#define TARN_CLI_REMOTE_REMOTE_H

#include "cli/exit_status.h"
#include "endpoint.h"
#include "tarn/json.h"

struct Remote {
    Arena *arena;
    const Invocation *invocation;
    ServerEndpoint endpoint;
    int64_t timeout_seconds;
    bool prints_json;
    bool never_retries;
    bool has_answered;
    ExitStatus failure; /* of the last error */
    void *curl;
};

/* A file that is sent as a body. It is a regular one, so it can be sent again. */
typedef struct {
    const char *name;
    int descriptor;
} UploadFile;

typedef struct {
    const char *method;
    const char *path; /* encoded, with its query; under the lake's unless it begins with a slash */
    const char *body; /* JSON, or NULL */
    const UploadFile *upload;
    bool writes;
    const char *key; /* for a commit */
    bool wants_text; /* so the reply is not parsed */
    Arena *arena;    /* for the reply; NULL for the command's */
} RemoteRequest;

typedef struct {
    Bytes body;
    json_t *json;
} RemoteReply;

bool remote_open(Arena *arena, const Invocation *invocation, Remote *remote, Error *error);
void remote_close(Remote *remote);

bool remote_send(Remote *remote, const RemoteRequest *request, RemoteReply *reply, Error *error);
bool remote_get(Remote *remote, const char *path, json_t **json, Error *error);
/* A write that is not a commit, and so is never repeated once it may have arrived. */
bool remote_write(Remote *remote, const char *method, const char *path, const char *body, json_t **json, Error *error);
const char *remote_new_key(Remote *remote);

/* Gets a page's items, which live in `scratch` only until it returns. */
typedef bool PageVisitor(Remote *remote, json_t *page, Arena *scratch, void *context, Error *error);

/* Visits the pages of a list, whose items are in `member`, until they end or `limit` items have come. */
bool remote_each_page(Remote *remote, const char *path, const char *member, int64_t limit, PageVisitor *visit,
                      void *context, Error *error);

typedef VECTOR(json_t *) JsonList;

/* The items of all pages, for lists that a limit keeps small. */
bool remote_list(Remote *remote, const char *path, const char *member, JsonList *items, Error *error);

/* `collection`/`name`, encoded. */
const char *remote_path(const Remote *remote, const char *collection, const char *name);
/* Adds a query parameter, unless `value` is NULL. */
const char *remote_query(const Remote *remote, const char *path, const char *name, const char *value);
/* Adds those of the flags that were given. */
const char *remote_query_flags(const Remote *remote, const char *path, FlagSet flags);

/* Each is false, so that a command can fail in one statement. */
#define remote_fail(remote, status, error, ...)                                                                        \
    ((remote)->failure = (status), error_set(error, ERROR_INVALID_REQUEST, __VA_ARGS__))
#define remote_misuse(remote, error, ...) remote_fail(remote, EXIT_USAGE, error, __VA_ARGS__)

#endif
