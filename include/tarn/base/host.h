/* What a host name or address stands for, without asking DNS. */
#ifndef TARN_BASE_HOST_H
#define TARN_BASE_HOST_H

#include "tarn/base/common.h"

/* `localhost`, or a numeric loopback address. An IPv6 one may be in brackets. */
bool host_is_loopback(const char *host);
bool host_is_numeric(const char *host);

#endif
