/*
 * The catalog's calls on the consumers of change feeds. Listing a table's consumers needs read on the table, and
 * changing one needs write. None of them makes a snapshot. Every call blocks.
 */
#ifndef TARN_CATALOG_CONSUMERS_H
#define TARN_CATALOG_CONSUMERS_H

#include "tarn/catalog/related.h"
#include "tarn/lake/consumers.h"
#include "tarn/lake/names.h"
#include "tarn/lake/page.h"
#include "tarn/lake/snapshot.h"

/*
 * A table by its name, its id, or both, in which case they must agree. An id also finds a table that has been dropped.
 */
typedef struct {
    const ObjectName *name; /* may be NULL */
    int64_t id;             /* may be NONE */
} ConsumerTable;

typedef struct {
    ConsumerTable table; /* with neither a name nor an id, every table, which needs read on the lake */
    bool with_lag;
    PageRequest page;
} ConsumerListRequest;

/* What a consumer has yet to acknowledge of its own table. */
typedef struct {
    RelatedTable table;
    int64_t snapshots; /* those after its position that changed the table's rows or definition */
    int64_t since;     /* the time of the oldest of them, or NONE */
    bool is_exact;     /* false if there may be more, among snapshots that have expired or are very old */
    bool is_expired;   /* its feed cannot go on */
} ConsumerLag;

typedef struct {
    Consumers consumers; /* in ascending id */
    ConsumerLag *lags;   /* one for each, if they were asked for */
    int64_t next_id;     /* where the next page starts; NONE on the last */
} ConsumerPage;

bool catalog_list_consumers(const CatalogSession *session, const ConsumerListRequest *request, ConsumerPage *page,
                            Error *error);

typedef struct {
    ConsumerTable table;
    const char *name;
    SnapshotChoice position; /* AT_ID */
    int64_t expected;        /* NONE, or the position that the consumer must have now */
    bool rewind;             /* it may move back */
} ConsumerMoveRequest;

/* Creates the consumer if there is none, unless a position is expected. */
bool catalog_move_consumer(const CatalogSession *session, const ConsumerMoveRequest *request, Consumer *moved,
                           Error *error);
/* If the table is given by its name only, the consumer is also removed from the tables that had that name before. */
bool catalog_remove_consumer(const CatalogSession *session, ConsumerTable table, const char *name, Consumer *removed,
                             Error *error);

#endif
