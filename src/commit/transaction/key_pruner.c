/* Removing old idempotency keys, records of rewrites and outlines: at start, and then every ten minutes. */
#include <stdlib.h>

#include "tarn/base/background.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/commit/idempotency.h"
#include "tarn/db/actions.h"
#include "tarn/db/outlines.h"
#include "tarn/db/row_history.h"

#define PERIOD_MICROS 600000000

struct KeyPruner {
    Background background;
    Database *database;
};

static bool prune(KeyPruner *pruner, Error *error)
{
    bool works = true;
    DbConnection *db;

    if (!db_acquire(pruner->database, &db, error))
        return false;
    db_prune_row_history(db);
    db_prune_actions(db);
    db_prune_outlines(db);
    for (int64_t cursor = 0; works && cursor != NONE && !pruner->background.stopping;)
        works = db_prune_keys(db, &cursor, error);
    db_release(db);
    return works;
}

static int64_t take_turn(Background *background)
{
    Error error;

    if (!background->stopping && !prune(CONTAINER_OF(background, KeyPruner, background), &error))
        log_write(LOG_DEBUG, "cannot remove old idempotency keys yet: %s", error.message);
    return PERIOD_MICROS;
}

KeyPruner *key_pruner_start(Database *database)
{
    KeyPruner *pruner = memory_alloc(sizeof(KeyPruner));

    pruner->database = database;
    background_start(&pruner->background, take_turn, 0);
    return pruner;
}

void key_pruner_stop(KeyPruner *pruner)
{
    background_stop(&pruner->background);
    free(pruner);
}
