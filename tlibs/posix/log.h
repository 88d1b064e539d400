/* Lines that hold text from the program or the host. A refusal logs one and returns -EACCES. */
#pragma once

#include "tlibs/posix/file.h"

#define QUOTED_SIZE 1024

/* Makes the text a JSON string in ASCII, so that it can be pasted into a policy and cannot forge a line. */
const char *nsgx_quote(char quoted[QUOTED_SIZE], const char *text);

/* For what adding `rule` to the policy's list `setting` would allow. */
long nsgx_refuse(const char *action, const char *subject, const char *setting, const char *rule);

/* For what no rule would allow. */
long nsgx_refuse_because(const char *action, const char *subject, const char *reason);
