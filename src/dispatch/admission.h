/* Whether a call may go on to its handler. */
#ifndef TARN_DISPATCH_ADMISSION_H
#define TARN_DISPATCH_ADMISSION_H

#include "tarn/dispatch/call.h"

/* Has the catalog find the call's lake, its caller and their rights, and check those against the route's need. */
AuthState admission_check(Call *call, AuthWait wait);
/* Without authentication: refuses what a web page may have sent. */
bool admission_check_origin(Call *call);
/* Once for each admitted call to a lake: no caller may fill the limit on requests in progress. */
bool admission_check_share(Call *call);

#endif
