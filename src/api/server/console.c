/* The files of clients/console, the manual and the Python client. They hold no data, so anyone may have them. */
#include <string.h>

#include "api/handlers.h"
#include "tarn/base/text.h"

/* Trusted Types with no policy make every way of turning text into markup throw. */
#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"    \
    " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

typedef struct {
    const char *name;
    const char *data;
    size_t size;
} EmbeddedFile;

/* Each list ends with a NULL name. */
extern const EmbeddedFile embedded_console[], embedded_manual[];

static const EmbeddedFile *find_file(const EmbeddedFile *list, const char *name)
{
    while (list->name != NULL && !text_equal(list->name, name))
        list++;
    return list->name == NULL ? NULL : list;
}

static const char *content_type(const char *name)
{
    const char *suffix = strrchr(name, '.');

    if (text_equal(suffix, ".js"))
        return "text/javascript; charset=utf-8";
    if (text_equal(suffix, ".css"))
        return "text/css; charset=utf-8";
    if (text_equal(suffix, ".png"))
        return "image/png";
    if (text_equal(suffix, ".gz"))
        return "application/gzip";
    return text_equal(suffix, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

/* The page's links are relative, as this one is, because a proxy may serve it under a prefix that Tarn does not know.
 */
static bool redirect_to_folder(Call *call)
{
    http_add_header(call->request, "Location", "ui/");
    call_release(call, 302);
    http_reply(call->request, 302, "text/plain", &(Buffer){0});
    return true;
}

bool start_console(Call *call)
{
    const char *name = call->parameter == NULL ? "index.html" : call->parameter;
    const EmbeddedFile *file = find_file(embedded_console, name);
    Buffer body = {0};

    if (call->parameter == NULL && !http_message(call->request)->ends_in_slash)
        return redirect_to_folder(call);
    if (file == NULL)
        file = find_file(embedded_manual, name);
    if (file == NULL)
        return error_set(&call->error, ERROR_NOT_FOUND, "the console has no file %s", name);
    buffer_add(&body, file->data, file->size);
    http_add_header(call->request, "Content-Security-Policy", POLICY);
    http_add_header(call->request, "X-Content-Type-Options", "nosniff");
    http_add_header(call->request, "Referrer-Policy", "same-origin");
    /* After an upgrade, a browser must not mix modules of two versions. */
    http_add_header(call->request, "Cache-Control", "no-cache");
    call_release(call, 200);
    http_reply(call->request, 200, content_type(name), &body);
    return true;
}
