#include "attempt.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal/progress.h"
#include "cli/terminal/text.h"
#include "members.h"
#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define CONNECT_SECONDS 10
#define UPLOAD_BUFFER_SIZE (512L * 1024)

typedef struct {
    Remote *remote;
    const RemoteRequest *request;
    Arena *arena;
    Buffer received;
    struct stat file;       /* of an upload, when the attempt began */
    int64_t sent;           /* of that file */
    const char *file_fault; /* why it could not be sent */
    bool has_warned;
    char cause[CURL_ERROR_SIZE];
} Attempt;

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    buffer_add(&((Attempt *)context)->received, data, size * count);
    return size * count;
}

static bool is_unchanged(const Attempt *attempt)
{
    struct stat now;

    return fstat(attempt->request->upload->descriptor, &now) == 0 && now.st_size == attempt->file.st_size &&
           now.st_mtim.tv_sec == attempt->file.st_mtim.tv_sec && now.st_mtim.tv_nsec == attempt->file.st_mtim.tv_nsec;
}

/* A file that is still being written may end in half a row. So its last bytes are held back, and nothing is loaded. */
static size_t read_upload(char *data, size_t size, size_t count, void *context)
{
    Attempt *attempt = context;
    size_t wanted = MIN_OF(size * count, (size_t)(attempt->file.st_size - attempt->sent));
    ssize_t got = pread(attempt->request->upload->descriptor, data, wanted, attempt->sent);

    if (got < 0)
        attempt->file_fault = strerror(errno);
    else if ((got == 0 && wanted > 0) || (attempt->sent + got == attempt->file.st_size && !is_unchanged(attempt)))
        attempt->file_fault = "it changed while it was being sent";
    if (attempt->file_fault != NULL)
        return CURL_READFUNC_ABORT;
    attempt->sent += got;
    return (size_t)got;
}

static bool may_have_arrived(const Attempt *attempt)
{
    long size = 0;

    curl_easy_getinfo(attempt->remote->curl, CURLINFO_REQUEST_SIZE, &size);
    return size > 0 && attempt->sent == attempt->file.st_size;
}

static void draw_progress(const Attempt *attempt)
{
    const UploadFile *upload = attempt->request->upload;
    Arena *arena = arena_new();

    if (upload == NULL)
        progress_draw("waiting for the server");
    else if (attempt->sent == attempt->file.st_size)
        progress_draw(arena_printf(arena, "the server is loading %s", upload->name));
    else
        progress_draw(arena_printf(arena, "%d%% of %s sent: %s", (int)(attempt->sent * 100 / attempt->file.st_size),
                                   terminal_size(arena, attempt->file.st_size), upload->name));
    arena_free(arena);
}

/* Hanging up does not take back a write that has arrived, so the first Ctrl-C waits for its outcome. */
static int watch(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send, curl_off_t sent)
{
    Attempt *attempt = context;
    curl_off_t micros = 0;

    (void)to_receive, (void)received, (void)to_send, (void)sent;
    if (interrupt_count() > 1 || (interrupt_count() == 1 && !(attempt->request->writes && may_have_arrived(attempt))))
        return 1;
    if (interrupt_count() == 1 && !attempt->has_warned) {
        terminal_line(stderr, "tarn: the server already has the request; waiting for its answer, or for Ctrl-C again");
        attempt->has_warned = true;
    }
    /* A quick request must not draw over the progress of the job that it asks about. */
    curl_easy_getinfo(attempt->remote->curl, CURLINFO_TOTAL_TIME_T, &micros);
    if (progress_is_due() && (attempt->request->upload != NULL || micros > 1000000))
        draw_progress(attempt);
    return 0;
}

static struct curl_slist *make_headers(const Attempt *attempt)
{
    const char *token = attempt->remote->endpoint.token;
    const RemoteRequest *request = attempt->request;
    struct curl_slist *headers =
        curl_slist_append(NULL, request->body != NULL ? "Content-Type: application/json" : "Content-Type:");

    if (token != NULL)
        headers = curl_slist_append(headers, arena_printf(attempt->arena, "Authorization: Bearer %s", token));
    if (request->key != NULL)
        headers = curl_slist_append(headers, arena_printf(attempt->arena, "Idempotency-Key: %s", request->key));
    return headers;
}

/* No redirect is followed: it would take the token to an address that the user never gave. */
static void set_destination(const Attempt *attempt)
{
    const Remote *remote = attempt->remote;
    const ServerEndpoint *endpoint = &remote->endpoint;
    const char *path = attempt->request->path;
    CURL *curl = remote->curl;

    if (path[0] != '/')
        path = arena_printf(attempt->arena, "%s%s%s", remote_path(remote, "/v1/lakes", endpoint->lake),
                            path[0] == '\0' ? "" : "/", path);
    curl_easy_setopt(curl, CURLOPT_URL, arena_printf(attempt->arena, "%s%s", endpoint->url, path));
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tarn/" TARN_VERSION);
    if (endpoint->is_loopback)
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    else
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (endpoint->ca_file != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    /* If a connection that was used before breaks, libcurl sends the request again without a word. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)attempt->request->writes);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)MIN_OF(remote->timeout_seconds, CONNECT_SECONDS));
    /* The server is silent for as long as it takes to load a file. */
    if (attempt->request->upload == NULL || invocation_text(remote->invocation, FLAG_TIMEOUT) != NULL) {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)remote->timeout_seconds);
    }
    if (remote->never_retries)
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)remote->timeout_seconds);
}

static CURLcode perform(Attempt *attempt)
{
    const RemoteRequest *request = attempt->request;
    struct curl_slist *headers = make_headers(attempt);
    CURL *curl = attempt->remote->curl;

    curl_easy_reset(curl);
    set_destination(attempt);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, attempt->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, attempt);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, attempt);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (request->body != NULL)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    if (request->upload != NULL) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)attempt->file.st_size);
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_SIZE);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_upload);
        curl_easy_setopt(curl, CURLOPT_READDATA, attempt);
    }
    CURLcode code = curl_easy_perform(curl);

    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    return code;
}

static bool explain_silence(const Attempt *attempt, CURLcode code, AttemptFailure *failure, Error *error)
{
    Remote *remote = attempt->remote;

    failure->may_have_acted = may_have_arrived(attempt);
    if (attempt->file_fault != NULL)
        return remote_fail(remote, EXIT_REFUSED, error, "cannot read the file: %s", attempt->file_fault);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return remote_fail(remote, EXIT_INTERRUPTED, error, "interrupted");
    /* A wrong address is reported at once. A server that was there may be restarting. */
    failure->is_transient = remote->has_answered || (attempt->request->writes && failure->may_have_acted);
    remote->failure = EXIT_NO_SERVER;
    error_fill(error, ERROR_UNAVAILABLE, "no answer from %s: %s", remote->endpoint.url,
               attempt->cause[0] != '\0' ? attempt->cause : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return error_hint(error, "--ca-file names the certificate of a private authority, in PEM");
    if (remote->has_answered)
        return false;
    if (code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST)
        return error_hint(error, "start a server with tarn serve, or say where it is with --url or TARN_URL");
    return error_hint(error, "check the URL, and whether it should begin with http:// or https://");
}

static ErrorCode code_of(const char *name)
{
    for (ErrorCode code = ERROR_INVALID_REQUEST; code <= ERROR_COMMIT_UNKNOWN; code++) {
        if (text_equal(name, error_code_name(code)))
            return code;
    }
    return ERROR_INTERNAL;
}

static bool explain_refusal(Remote *remote, json_t *refusal, AttemptFailure *failure, Error *error)
{
    struct curl_header *header;
    curl_off_t pause = 0;

    error_fill(error, code_of(member_text(refusal, "code")), "%s", member_text(refusal, "message"));
    error_fill_hint(error, "%s", member_text(refusal, "hint"));
    curl_easy_getinfo(remote->curl, CURLINFO_RETRY_AFTER, &pause);
    failure->retry_after_seconds = pause;
    failure->is_transient = failure->status == 503;
    failure->may_have_acted = failure->status >= 500 && error->code != ERROR_UNAVAILABLE;
    failure->settles_earlier =
        curl_easy_header(remote->curl, "Commit-Outcome", 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    remote->failure = error->code == ERROR_UNAVAILABLE ? EXIT_NO_SERVER : EXIT_REFUSED;
    remote->has_answered = true;
    if (error->code == ERROR_UNAUTHENTICATED && remote->endpoint.token == NULL)
        return error_hint(error, "set TARN_TOKEN, or give --token-file");
    return false;
}

/* Such a reply is a proxy's, or that of some other server. It is not shown, as it could repeat the request. */
static bool explain_foreign_reply(Remote *remote, AttemptFailure *failure, Error *error)
{
    failure->may_have_acted = failure->status < 300 || failure->status >= 500;
    failure->is_transient = failure->status >= 502 && failure->status <= 504;
    remote->failure = EXIT_NO_SERVER;
    error_fill(error, ERROR_UNAVAILABLE, "%s answered with status %ld, and not as Tarn does", remote->endpoint.url,
               failure->status);
    if (failure->status / 100 == 3)
        return error_hint(error, "no redirect is followed, so that the token goes nowhere else; give the final URL");
    if (failure->status == 413)
        return error_hint(error, "a proxy in front of Tarn may limit the size of a request");
    return error_hint(error, "check the URL, and any proxy in front of Tarn");
}

bool attempt_send(Remote *remote, const RemoteRequest *request, RemoteReply *reply, AttemptFailure *failure,
                  Error *error)
{
    Attempt attempt = {
        .remote = remote, .request = request, .arena = request->arena != NULL ? request->arena : remote->arena};

    *failure = (AttemptFailure){0};
    if (interrupt_count() > 0)
        return remote_fail(remote, EXIT_INTERRUPTED, error, "interrupted");
    if (request->upload != NULL && fstat(request->upload->descriptor, &attempt.file) != 0)
        return remote_fail(remote, EXIT_REFUSED, error, "cannot read the file: %s", strerror(errno));
    CURLcode code = perform(&attempt);
    size_t size = attempt.received.size;

    *reply = (RemoteReply){.body = {buffer_finish(&attempt.received, attempt.arena), size}};
    if (code != CURLE_OK)
        return explain_silence(&attempt, code, failure, error);
    curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, &failure->status);
    bool is_success = failure->status / 100 == 2;

    if (!(is_success && request->wants_text)) {
        if (!json_parse(attempt.arena, json_quote_wide_integers(attempt.arena, reply->body), SIZE_MAX, &reply->json,
                        error) ||
            !json_is_object(reply->json) ||
            (!is_success && !member_is_set(json_object_get(reply->json, "error"), "code")))
            return explain_foreign_reply(remote, failure, error);
        if (!is_success)
            return explain_refusal(remote, json_object_get(reply->json, "error"), failure, error);
    }
    remote->has_answered = true;
    return true;
}
