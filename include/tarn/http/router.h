/*
 * Finding a request's route in a table. A front end has its own type of row, with handlers and whatever else it needs,
 * whose first member is an HttpRoute.
 */
#ifndef TARN_HTTP_ROUTER_H
#define TARN_HTTP_ROUTER_H

#include "tarn/http.h"

typedef struct {
    const char *method;
    const char *path;       /* a segment in braces, such as {lake}, matches any one segment */
    const char *parameters; /* those that the query may have, separated by blanks */
} HttpRoute;

typedef struct {
    const void *rows;
    size_t count, row_size;
} HttpRouteTable;

typedef struct {
    const HttpRoute *route;      /* the first member of the row that matched */
    HttpParameters captures;     /* the segments in braces, named without the braces */
    const char *allowed_methods; /* after method_not_allowed: the value for the Allow header */
} HttpRouteMatch;

/* Takes the first row with the message's path and method. Fails with not_found or method_not_allowed. */
bool http_find_route(Arena *arena, HttpRouteTable table, const HttpMessage *message, HttpRouteMatch *match,
                     Error *error);
/* Refuses a query parameter that the route does not take, or that is given twice. */
bool http_check_query(Arena *arena, const HttpRoute *route, const HttpMessage *message, Error *error);
/* The value of the first parameter with that name, or NULL. */
const char *http_find_parameter(const HttpParameters *parameters, const char *name);

#endif
