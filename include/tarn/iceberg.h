/* The Iceberg REST protocol, under /iceberg/v1: a front end on the catalog layer. */
#ifndef TARN_ICEBERG_H
#define TARN_ICEBERG_H

#include "tarn/dispatch.h"

extern const Protocol ICEBERG_PROTOCOL;

#endif
