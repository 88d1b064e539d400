/* Refusals. Each logs a line and returns -EACCES. */
#pragma once

#include "tlibs/posix/file.h"

#define QUOTED_SIZE 1024

/* For what adding `rule` to the policy's list `setting` would allow. */
long nsgx_refuse(const char *action, const char *subject, const char *setting, const char *rule);

/* For what no rule would allow. */
long nsgx_refuse_because(const char *action, const char *subject, const char *reason);
