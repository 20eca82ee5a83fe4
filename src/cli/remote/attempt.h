/* Sending a request once, with libcurl. */
#ifndef TARN_CLI_REMOTE_ATTEMPT_H
#define TARN_CLI_REMOTE_ATTEMPT_H

#include "remote.h"

/* What a failed attempt tells about the next. */
typedef struct {
    long status;          /* 0 if no whole reply came */
    bool may_have_acted;  /* the server may have done what was asked */
    bool is_transient;    /* another attempt may do better */
    bool settles_earlier; /* no earlier copy of the commit has landed either */
    int64_t retry_after_seconds;
} AttemptFailure;

/* Succeeds with a 2xx. Otherwise it also sets `remote->failure`. */
bool attempt_send(Remote *remote, const RemoteRequest *request, RemoteReply *reply, AttemptFailure *failure,
                  Error *error);

#endif
