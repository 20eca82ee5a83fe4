/* The HTTP API: the route table, and JSON to and from the model. */
#ifndef TARN_API_H
#define TARN_API_H

#include "tarn/auth.h"
#include "tarn/http.h"
#include "tarn/maintain.h"

typedef struct {
    const char *name;
    const char *database;        /* a libpq URL or keyword string */
    const char *metadata_schema; /* NULL: the one schema that holds a lake, or else `public` */
    const char *data_path;       /* absolute; needed to create a lake; otherwise NULL or the lake's own */
    const char *format_version;  /* of a lake that Tarn creates; NULL is 1.0 */
    const char *data_dir;        /* the real name of the folder that holds both database and files, or NULL */
    TextList allowed_paths;
    S3Options s3;
    bool read_only;
    MaintenanceOptions maintenance;
    Grants claim_grants; /* on the whole lake */
} LakeOptions;

typedef struct {
    VECTOR(LakeOptions) lakes;
    size_t cache_bytes; /* the budget of all table indexes together */
    size_t worker_count;
    size_t parser_memory_limit; /* for one request's JSON */
    size_t request_limit;       /* of those in progress */
    int64_t commit_timeout_seconds;
    bool authenticates;
    OidcOptions oidc;
    bool public_metrics;
    /* Without authentication, a request's Host must be loopback or one of these. */
    TextList allowed_hosts;
    bool allows_numeric_hosts;
} ApiOptions;

typedef struct Api Api;

/* Opens every lake, creating those whose database is empty. Blocks. `options` must outlive the result. */
bool api_open(const ApiOptions *options, Api **api, Error *error);
/* Has long polls answered at once from now on, so that the HTTP server can stop. Does not block. */
void api_stop_waiting(Api *api);
/* Call it once the HTTP server has stopped. */
void api_close(Api *api);
/* An HttpHandler whose context is the Api. */
void api_handle(void *api, HttpRequest *request);
/* For HttpOptions.vouch: the caller, if the request's credentials are known to be good. */
const char *api_vouch(void *api, HttpRequest *request);
/* Takes the grants to claims from `options`, and has tokens, grants and keys read again. Does not block. */
void api_reload(Api *api, const ApiOptions *options);
/* Writes "METHOD /path/{template}" for each route, one to a line. */
void api_list_routes(Buffer *out);

#endif
