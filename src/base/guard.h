/* Pages that fault when touched. */
#ifndef GYRE_BASE_GUARD_H
#define GYRE_BASE_GUARD_H

#include <gyre/base.h>

/* Whether the kernel can guard pages without splitting their mapping. */
bool gyre__guard_advice_works(void);

/* Returns 0, -ENOMEM, or -GYRE_ESTACKS when the process is out of mappings. */
int gyre__guard(void *pages, size_t size, bool by_advice);

#endif
