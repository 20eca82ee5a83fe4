/* The server on a loop of its own, driven through plain sockets. */
#include "unit/unit.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tarn/base/text.h"
#include "tarn/base/thread.h"
#include "tarn/http.h"

#define BODY_LIMIT 1000
#define CONNECTION_LIMIT 4
#define PIECE_SIZE 100000
#define PIECE_COUNT 7
#define CLOSING " HTTP/1.1\r\nConnection: close\r\n"
#define LAST_CHUNK "\r\n0\r\n\r\n"

static struct {
    uv_loop_t loop;
    uv_async_t stop;
    pthread_t thread;
    HttpServer *server;
    int port;
    Pool *pool;
    HttpRequest *held;
    sem_t holding, stream_closed, stopping;
} rig;

typedef struct {
    HttpRequest *request;
    const char *route;
    WorkItem item;
    HttpStream stream;
    int pieces;
} Work;

static void echo(HttpRequest *request)
{
    HttpMessage message = *http_message(request);
    Buffer out = {0};

    buffer_add_text(&out, message.method);
    VECTOR_EACH (segment, &message.segments)
        buffer_printf(&out, " <%s>", *segment);
    VECTOR_EACH (parameter, &message.query)
        buffer_printf(&out, " [%s|%s]", parameter->name, parameter->value);
    buffer_printf(&out, " {%.*s}", (int)message.body.size, message.body.data);
    if (http_header(request, "x-echo") != NULL)
        http_add_header(request, "X-Echoed", http_header(request, "x-echo"));
    http_reply(request, 200, "text/plain", &out);
}

static void echo_job(WorkItem *item)
{
    echo(CONTAINER_OF(item, Work, item)->request);
}

static void return_to_loop(WorkItem *item)
{
    item->run = echo_job;
    http_run_on_loop(CONTAINER_OF(item, Work, item)->request, item);
}

/* Piece n is a run of the nth letter, but for piece 2, which is empty. */
static void add_piece(Buffer *out, int number)
{
    size_t size = number == 2 ? 0 : PIECE_SIZE;

    memset(buffer_reserve(out, size), 'a' + number % 26, size);
    out->size += size;
}

static void send_piece(WorkItem *item)
{
    Work *work = CONTAINER_OF(item, Work, item);
    Buffer piece = {0};

    if (text_equal(work->route, "failing") && work->pieces == 3) {
        http_stream_fail(work->request);
        return;
    }
    add_piece(&piece, work->pieces++);
    http_stream_send(work->request, &piece, work->pieces == PIECE_COUNT && !text_equal(work->route, "endless"));
}

static void on_more(HttpStream *stream)
{
    Work *work = CONTAINER_OF(stream, Work, stream);

    work->item.run = send_piece;
    if (work->pieces % 2 == 0)
        send_piece(&work->item);
    else
        pool_submit(rig.pool, &work->item);
}

static void on_close(HttpStream *stream)
{
    (void)stream;
    sem_post(&rig.stream_closed);
}

static void begin_stream(WorkItem *item)
{
    Work *work = CONTAINER_OF(item, Work, item);
    Buffer first = {0};

    work->stream = (HttpStream){on_more, on_close};
    add_piece(&first, work->pieces++);
    http_stream_begin(work->request, "text/plain", &work->stream, &first);
}

static void handle(void *context, HttpRequest *request)
{
    Work *work = ARENA_NEW(http_arena(request), Work);

    (void)context;
    *work = (Work){.request = request, .route = http_message(request)->segments.items[0]};
    if (text_equal(work->route, "echo")) {
        echo(request);
    } else if (text_equal(work->route, "hold")) {
        rig.held = request;
        sem_post(&rig.holding);
    } else {
        work->item.run = text_equal(work->route, "thread") ? echo_job
                         : text_equal(work->route, "loop") ? return_to_loop
                                                           : begin_stream;
        pool_submit(rig.pool, &work->item);
    }
}

static void on_stopped(void *context)
{
    uv_close(context, NULL);
}

static void on_stop(uv_async_t *stop)
{
    http_stop(rig.server, on_stopped, stop);
    sem_post(&rig.stopping);
}

static void *run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

static void start_with_timeout(unsigned seconds)
{
    HttpOptions options = {"127.0.0.1",      0,       BODY_LIMIT,       BODY_LIMIT * 3 / 2,
                           CONNECTION_LIMIT, seconds, .handler = handle};
    Error error;

    sem_init(&rig.holding, 0, 0);
    sem_init(&rig.stream_closed, 0, 0);
    sem_init(&rig.stopping, 0, 0);
    rig.pool = pool_start(2);
    uv_loop_init(&rig.loop);
    uv_async_init(&rig.loop, &rig.stop, on_stop);
    ck_assert(http_start(&rig.loop, &options, &rig.server, &error));
    rig.port = http_port(rig.server);
    pthread_create(&rig.thread, NULL, run_loop, &rig.loop);
}

static void start(void)
{
    start_with_timeout(600);
}

static void begin_stop(void)
{
    uv_async_send(&rig.stop);
    sem_wait(&rig.stopping);
}

static void finish_stop(void)
{
    pthread_join(rig.thread, NULL);
    pool_stop(rig.pool);
    ck_assert_int_eq(uv_loop_close(&rig.loop), 0);
}

static void stop(void)
{
    begin_stop();
    finish_stop();
}

static void send_bytes(int client, Bytes bytes)
{
    ck_assert_int_eq(send(client, bytes.data, bytes.size, MSG_NOSIGNAL), bytes.size);
}

static int open_with(const char *text)
{
    int client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address;

    uv_ip4_addr("127.0.0.1", rig.port, &address);
    ck_assert_int_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    send_bytes(client, bytes_of(text));
    return client;
}

static Bytes read_all(int client)
{
    Buffer all = {0};

    for (ssize_t size; (size = read(client, buffer_reserve(&all, PIECE_SIZE), PIECE_SIZE)) > 0;)
        all.size += (size_t)size;
    close(client);
    size_t size = all.size;

    return (Bytes){buffer_finish(&all, arena), size};
}

static const char *ask(const char *text)
{
    return read_all(open_with(text)).data;
}

static void assert_reply(const char *reply, int status, const char *part)
{
    ck_assert_msg(text_starts_with(reply, arena_printf(arena, "HTTP/1.1 %d ", status)) && strstr(reply, part) != NULL,
                  "wanted %d with %s, got: %.600s", status, part, reply);
}

static const char *filler(size_t size)
{
    return memset(arena_alloc(arena, size + 1), 'x', size);
}

static const char *post(const char *route, size_t size)
{
    return arena_printf(arena, "POST /%s" CLOSING "Content-Length: %zu\r\n\r\n%s", route, size, filler(size));
}

static Bytes join_chunks(Bytes reply)
{
    char *joined = arena_alloc(arena, reply.size);
    char *at = strstr((char *)reply.data, "\r\n\r\n") + 4;
    size_t size = 0;

    for (size_t chunk; (chunk = strtoul(at, &at, 16)) > 0; at += chunk + 4) {
        memcpy(joined + size, at + 2, chunk);
        size += chunk;
    }
    ck_assert_str_eq(at, "\r\n\r\n");
    return (Bytes){joined, size};
}

static void assert_all_pieces(Bytes body)
{
    Buffer expected = {0};

    for (int i = 0; i < PIECE_COUNT; i++)
        add_piece(&expected, i);
    ck_assert_int_eq(bytes_compare(body, (Bytes){expected.data, expected.size}), 0);
    buffer_free(&expected);
}

START_TEST(a_target_is_split_before_it_is_decoded)
{
    start();
    assert_reply(ask("GET /echo//a%2Fb/c+d%3F/?t=1+2%2B3&&x%3D=%26=&bare" CLOSING "\r\n"), 200,
                 "GET <echo> <a/b> <c+d?> [t|1 2+3] [x=|&=] [bare|] {}");
    assert_reply(ask("GET http://localhost:1/echo/100%" CLOSING "\r\n"), 200, "GET <echo> <100%> {}");
    stop();
}

START_TEST(thousands_of_parameters_or_cookies_get_an_answer)
{
    Buffer query = {0};
    Buffer cookies = {0};

    for (int i = 0; i < 3000; i++) {
        buffer_add_text(&query, "a&");
        buffer_add_text(&cookies, "a=1;");
    }
    start();
    assert_reply(ask(arena_printf(arena, "GET /echo?%sz=1" CLOSING "\r\n", buffer_finish(&query, arena))), 200,
                 "[a|] [z|1]");
    assert_reply(ask(arena_printf(arena, "GET /echo" CLOSING "Cookie: %s\r\n\r\n", buffer_finish(&cookies, arena))),
                 431, "");
    stop();
}

START_TEST(a_target_with_nul_or_broken_utf8_is_refused)
{
    static const char RAW[] = "GET /echo\0more" CLOSING "\r\n";

    start();
    assert_reply(ask("GET /echo/a%00b" CLOSING "\r\n"), 400, "NUL");
    assert_reply(ask("GET /echo?a=%00" CLOSING "\r\n"), 400, "NUL");
    assert_reply(ask("GET /echo/%FF" CLOSING "\r\n"), 400, "UTF-8");
    int client = open_with("");

    send_bytes(client, (Bytes){RAW, sizeof RAW - 1});
    assert_reply(read_all(client).data, 400, "NUL");
    stop();
}

START_TEST(requests_on_one_connection_are_answered_in_order_from_any_thread)
{
    start();
    const char *replies = ask("POST /thread HTTP/1.1\r\nX-Echo: hello\r\nContent-Length: 2\r\n\r\nhi"
                              "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc" LAST_CHUNK
                              "GET /loop" CLOSING "\r\n");

    assert_reply(replies, 200, "X-Echoed: hello\r\n");
    ck_assert_ptr_nonnull(replies = strstr(replies, "POST <thread> {hi}"));
    ck_assert_ptr_nonnull(replies = strstr(replies, "POST <echo> {abc}"));
    ck_assert_ptr_nonnull(strstr(replies, "GET <loop> {}"));
    stop();
}

START_TEST(head_gets_the_headers_of_get)
{
    start();
    const char *reply = ask("HEAD /echo" CLOSING "\r\n");

    assert_reply(reply, 200, arena_printf(arena, "Content-Length: %zu\r\n", strlen("GET <echo> {}")));
    ck_assert_ptr_null(strstr(reply, "<echo>"));
    assert_reply(ask("HEAD /stream" CLOSING "\r\n"), 200, "text/plain");
    sem_wait(&rig.stream_closed);
    stop();
}

START_TEST(a_large_body_is_refused_before_it_ends)
{
    start();
    assert_reply(ask(post("echo", BODY_LIMIT)), 200, filler(BODY_LIMIT));
    assert_reply(ask("POST /echo HTTP/1.1\r\nContent-Length: 1001\r\n\r\n"), 413, "limit of 1000 bytes");
    assert_reply(ask(arena_printf(arena, "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3e9\r\n%s\r\n",
                                  filler(BODY_LIMIT + 1))),
                 413, "\"too_large\"");
    stop();
}

START_TEST(a_client_that_sends_all_of_a_large_body_still_gets_the_refusal)
{
    start();
    assert_reply(ask(post("echo", 20 * MEBIBYTE)), 413, "limit of 1000 bytes");
    stop();
}

START_TEST(ambiguous_framing_is_refused)
{
    start();
    assert_reply(ask("POST /echo HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), 400,
                 "Transfer-Encoding");
    assert_reply(ask("POST /echo HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab"), 400, "Content-Length");
    assert_reply(ask("POST /echo HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n"), 400, "chunked");
    stop();
}

START_TEST(bodies_in_flight_share_a_limit_until_they_are_answered)
{
    start();
    int first = open_with(post("hold", BODY_LIMIT));

    sem_wait(&rig.holding);
    assert_reply(ask(post("echo", BODY_LIMIT)), 503, "Retry-After: 1");
    echo(rig.held);
    assert_reply(read_all(first).data, 200, filler(BODY_LIMIT));
    assert_reply(ask(post("echo", BODY_LIMIT)), 200, filler(BODY_LIMIT));
    stop();
}

START_TEST(a_request_outlives_its_client)
{
    start();
    int client = open_with("POST /hold HTTP/1.1\r\nX-Echo: kept\r\nContent-Length: 4\r\n\r\nbody");

    sem_wait(&rig.holding);
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(client);
    assert_reply(ask("GET /thread" CLOSING "\r\n"), 200, "<thread>");
    ck_assert_str_eq(http_header(rig.held, "X-Echo"), "kept");
    ck_assert_int_eq(bytes_compare(http_message(rig.held)->body, bytes_of("body")), 0);
    echo(rig.held);
    stop();
}

START_TEST(accepting_resumes_after_all_clients_at_the_limit_leave)
{
    int clients[CONNECTION_LIMIT];

    start();
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = open_with("GET /echo HTTP/1.1\r\n\r\n");
        ck_assert_int_gt(read(clients[i], arena_alloc(arena, BODY_LIMIT), BODY_LIMIT), 0);
    }
    int waiting = open_with("GET /echo/late" CLOSING "\r\n");

    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
    assert_reply(read_all(waiting).data, 200, "<late>");
    stop();
}

START_TEST(a_stream_delivers_every_piece)
{
    start();
    assert_all_pieces(join_chunks(read_all(open_with("GET /stream" CLOSING "\r\n"))));
    assert_all_pieces(join_chunks(read_all(open_with("GET /stream" CLOSING "Accept-Encoding: br, gzip;q=0\r\n\r\n"))));
    stop();
}

START_TEST(a_stream_is_gzipped_on_request)
{
    z_stream gzip = {.avail_out = PIECE_SIZE * PIECE_COUNT};
    char *plain = arena_alloc(arena, gzip.avail_out);

    start();
    Bytes reply = read_all(open_with("GET /stream" CLOSING "Accept-Encoding: deflate, GZIP;q=0.5\r\n\r\n"));
    Bytes packed = join_chunks(reply);

    assert_reply(reply.data, 200, "Content-Encoding: gzip");
    gzip.next_in = (Bytef *)packed.data;
    gzip.avail_in = (uInt)packed.size;
    gzip.next_out = (Bytef *)plain;
    inflateInit2(&gzip, MAX_WBITS + 16);
    ck_assert_int_eq(inflate(&gzip, Z_FINISH), Z_STREAM_END);
    assert_all_pieces((Bytes){plain, gzip.total_out});
    inflateEnd(&gzip);
    stop();
}

START_TEST(a_failed_stream_has_no_last_chunk)
{
    start();
    const char *reply = ask("GET /failing HTTP/1.1\r\n\r\n");

    assert_reply(reply, 200, "bbb");
    ck_assert_ptr_null(strstr(reply, LAST_CHUNK));
    sem_wait(&rig.stream_closed);
    stop();
}

START_TEST(a_stream_is_closed_when_its_reader_stalls)
{
    start_with_timeout(1);
    int client = open_with("GET /endless HTTP/1.1\r\n\r\n");

    sem_wait(&rig.stream_closed);
    ck_assert_ptr_null(strstr(read_all(client).data, LAST_CHUNK));
    stop();
}

START_TEST(stopping_answers_what_it_holds_and_refuses_the_rest)
{
    start();
    int late = open_with("GET /echo HTTP/1.1\r\n");
    int held = open_with("GET /hold HTTP/1.1\r\n\r\n");

    sem_wait(&rig.holding);
    begin_stop();
    send_bytes(late, bytes_of("\r\n"));
    assert_reply(read_all(late).data, 503, "shutting down");
    echo(rig.held);
    assert_reply(read_all(held).data, 200, "<hold>");
    finish_stop();
}

START_TEST(stopping_cuts_a_stream_that_nobody_reads)
{
    start();
    int client = open_with("GET /endless HTTP/1.1\r\n\r\n");

    ck_assert_int_eq(read(client, &(char){0}, 1), 1);
    stop();
    ck_assert_int_eq(sem_trywait(&rig.stream_closed), 0);
    close(client);
}

START_TEST(a_port_in_use_is_named)
{
    HttpServer *second;
    Error error;

    start();
    ck_assert(!http_start(&rig.loop, &(HttpOptions){.host = "localhost", .port = rig.port}, &second, &error));
    ck_assert_ptr_nonnull(strstr(error.message, arena_printf(arena, "port %d: Address already in use", rig.port)));
    stop();
}

UNIT_MAIN("http_server", thousands_of_parameters_or_cookies_get_an_answer, a_target_is_split_before_it_is_decoded,
          a_target_with_nul_or_broken_utf8_is_refused, requests_on_one_connection_are_answered_in_order_from_any_thread,
          head_gets_the_headers_of_get, a_large_body_is_refused_before_it_ends,
          a_client_that_sends_all_of_a_large_body_still_gets_the_refusal, ambiguous_framing_is_refused,
          bodies_in_flight_share_a_limit_until_they_are_answered, a_request_outlives_its_client,
          accepting_resumes_after_all_clients_at_the_limit_leave, a_stream_delivers_every_piece,
          a_stream_is_gzipped_on_request, a_failed_stream_has_no_last_chunk, a_stream_is_closed_when_its_reader_stalls,
          stopping_answers_what_it_holds_and_refuses_the_rest, stopping_cuts_a_stream_that_nobody_reads,
          a_port_in_use_is_named)
