#ifndef TARN_STORE_SESSION_H
#define TARN_STORE_SESSION_H

#include "connection.h"

/* Gives a new connection its settings, and finds out whether it leads to a pool or a standby. */
bool session_begin(Store *store, Error *error);
/* Refuses a primary from before the last failover. One from after it outdates the database's other connections. */
bool session_check_timeline(Store *store, Error *error);

/*
 * A pool may lend a transaction another session, with another lake's search path. So behind a pool each transaction
 * starts with this statement, whose parameter is `store->session`.
 */
#define SESSION_GUARD INSIST("current_setting('tarn.session', true) = $1")
bool session_needs_guard(const Store *store, const char *sql);
/* Always false. */
bool session_refuse_shared(Error *error);

#endif
