/* The state that the requests of all protocols share. */
#include "tarn/dispatch/call.h"

Dispatcher *dispatcher_new(Catalog *catalog, const DispatchOptions *options, const Protocol *const *protocols)
{
    static const HttpRoute NO_ROUTE = {.method = "other", .path = "other"};
    Arena *arena = arena_new();
    Dispatcher *dispatcher = ARENA_NEW(arena, Dispatcher);

    dispatcher->arena = arena;
    dispatcher->catalog = catalog;
    dispatcher->options = options;
    dispatcher->protocols = protocols;
    dispatcher->parser_memory.limit = 2 * options->parser_memory_limit;
    for (; *protocols != NULL; protocols++) {
        for (size_t i = 0; i < (*protocols)->route_count; i++)
            VECTOR_ADD(arena, &dispatcher->route_metrics)->route = &(*protocols)->routes[i].http;
    }
    VECTOR_ADD(arena, &dispatcher->route_metrics)->route = &NO_ROUTE;
    return dispatcher;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    arena_free(dispatcher->arena);
}

void protocols_list_routes(const Protocol *const *protocols, Buffer *out)
{
    for (; *protocols != NULL; protocols++) {
        for (size_t i = 0; i < (*protocols)->route_count; i++)
            buffer_printf(out, "%s %s\n", (*protocols)->routes[i].http.method, (*protocols)->routes[i].http.path);
    }
}
