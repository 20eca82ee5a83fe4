/* The names of the operations. */
#include "tarn/lake/commit/operations.h"

#define OPERATION_NAME(kind, name, Struct) [kind] = #name,

const char *operation_name(OperationKind kind)
{
    static const char *const NAMES[] = {ALL_OPERATIONS(OPERATION_NAME)};

    return NAMES[kind];
}
