/* Replies that are complete when they are given. The response is built on the caller's thread, to spare the loop. */
#include "server.h"

#include <stdlib.h>

#include "tarn/base/log.h"
#include "tarn/http/error.h"

void http_add_header(HttpRequest *request, const char *name, const char *value)
{
    HttpParameter header = {arena_copy_text(request->arena, name), arena_copy_text(request->arena, value)};

    *VECTOR_ADD(request->arena, &request->headers) = header;
}

void reply_set_response(HttpRequest *request, int status, const char *content_type, struct MHD_Response *response)
{
    if (response == NULL) {
        log_write(LOG_ERROR, "out of memory while making a reply");
        abort();
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    MHD_add_response_header(response, REQUEST_ID_HEADER, request->id);
    /* The library leaves out a header that holds a line break. */
    VECTOR_EACH (header, &request->headers)
        MHD_add_response_header(response, header->name, header->value);
    request->status = status;
    request->response = response;
}

void http_reply(HttpRequest *request, int status, const char *content_type, Buffer *body)
{
    if (request->message.continues) {
        request->status = status;
        request->piece = *body;
    } else {
        if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
            http_add_header(request, MHD_HTTP_HEADER_RETRY_AFTER, RETRY_AFTER_SECONDS);
        reply_set_response(request, status, content_type,
                           MHD_create_response_from_buffer_with_free_callback(body->size, body->data, free));
    }
    *body = (Buffer){0};
    request_hand_back(request);
}

void http_reply_error(HttpRequest *request, const Error *error)
{
    int status = http_error_status(error->code);
    Buffer body = {0};

    http_write_error(&(JsonWriter){.out = &body}, error);
    buffer_add_char(&body, '\n');
    http_reply(request, status, "application/json", &body);
}

void reply_log_refusal(const HttpRequest *request, const Error *error)
{
    const LogField fields[] = {
        LOG_TEXT("request_id", request->id),
        LOG_TEXT("client", request->client->address),
        LOG_NUMBER("status", http_error_status(error->code)),
        LOG_TEXT("code", error_code_name(error->code)),
    };

    log_event(LOG_INFO, "audit", fields, COUNT_OF(fields));
}
