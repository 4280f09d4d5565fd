#ifndef GYRE_BASE_BUFFER_POOL_H
#define GYRE_BASE_BUFFER_POOL_H

#include <gyre/buffer.h>

/* Between these calls the thread keeps freed buffers for reuse. */
void gyre__buffer_pool_open(void);
void gyre__buffer_pool_close(void);

/* Turns the buffer's own memory into its bytes and a NUL, to be freed with gyre_free. */
char *gyre__buffer_into_text(gyre_buffer *buffer);

#endif
