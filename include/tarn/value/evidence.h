/* Choosing the type of a column from the scalars that it is to hold. */
#ifndef TARN_VALUE_EVIDENCE_H
#define TARN_VALUE_EVIDENCE_H

#include "tarn/json/node.h"
#include "tarn/value.h"

/* What has been seen so far. Zeroed is nothing. */
typedef struct {
    Type declared;    /* unknown for JSON, which has no types */
    unsigned kinds;   /* a bit for each kind of scalar */
    Int128 low, high; /* of zero and the integers that are not far beyond 64 bits */
    int64_t whole_digits, scale;
    bool defies_double; /* a double would change a digit of some number */
} ScalarEvidence;

/* Takes a scalar that is not null. */
void evidence_add(ScalarEvidence *evidence, const JsonNode *node);
ScalarEvidence evidence_of_type(Type type);
/* A type that holds all of it unchanged, which in the end varchar does. */
Type evidence_new_type(const ScalarEvidence *evidence);
/* The type that a column must be widened to. It is the column's own if that will do, or if DuckLake allows none. */
Type evidence_widen(const ScalarEvidence *evidence, Type type);

#endif
