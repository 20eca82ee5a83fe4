/*
 * A PostgreSQL cluster on disk, and running programs on it.
 *
 * Those programs get the cluster's folder as an open descriptor and name it CLUSTER_PATH. That has three effects:
 * 1. They need no right to the folders above it, which matters when root runs them as another user.
 * 2. Its real name, of whatever length and characters, never reaches them.
 * 3. The descriptor holds a lock that every descendant inherits. Whoever gets the lock knows that all processes of the
 *    last run are gone, however that run ended.
 */
#ifndef TARN_CLI_CLUSTER_H
#define TARN_CLI_CLUSTER_H

#include "tarn/base/arena.h"
#include "tarn/base/child.h"

#define CLUSTER_PATH "/proc/self/fd/3"
#define CLUSTER_USER "tarn"
#define CLUSTER_PORT "5432"
#define CLUSTER_SOCKET ".s.PGSQL." CLUSTER_PORT

typedef struct {
    const char *folder;
    const char *log;
    const char *server_program;
    uid_t user;
    gid_t group;
} Cluster;

/* Finds the cluster in `data_dir`, or creates it: wholly, or not at all. */
bool cluster_prepare(Arena *arena, const char *data_dir, Cluster *cluster, Error *error);
/* Starts the server, once the last one is gone, and does not wait for it. */
bool cluster_start(const Cluster *cluster, pid_t *server, Error *error);
/* Fills `error` with the end of the log. */
void cluster_explain(const Cluster *cluster, const char *program, Error *error);

#endif
