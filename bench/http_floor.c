/* The floor of a plan: libmicrohttpd answering every request with the same 2 KB. Prints its port, serves SECONDS. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <unistd.h>

#include "common.h"

#define REPLY_BYTES 2048

static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *url, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **state)
{
    (void)url, (void)method, (void)version, (void)upload;
    if (*state != NULL && *upload_size == 0)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *state = response;
    *upload_size = 0;
    return MHD_YES;
}

int main(int argc, char **argv)
{
    static char reply[REPLY_BYTES];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};

    if (argc != 2)
        errx(2, "usage: http_floor SECONDS");
    memset(reply, ' ', sizeof reply);
    struct MHD_Response *response = MHD_create_response_from_buffer(sizeof reply, reply, MHD_RESPMEM_PERSISTENT);
    struct MHD_Daemon *daemon = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, answer, response,
                                                 MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);

    if (daemon == NULL)
        errx(1, "cannot listen");
    printf("%d\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    sleep((unsigned)parse_number(argv[1]));
    MHD_stop_daemon(daemon);
    MHD_destroy_response(response);
    return 0;
}
