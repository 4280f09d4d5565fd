/* libdeflate takes half of zlib's time or less, but only whole inputs. So zlib does large records.
 */
#include "crawl/archive/gzip_members.h"

#include <errno.h>
#include <gyre/memory.h>
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/foreign_memory.h"
#include "base/slice.h"

enum {
    LEVEL = 6,
    GZIP_WINDOW = 16 + MAX_WBITS,
    GZIP_MEMORY_LEVEL = 8,
    WHOLE_SIZE = 512 * 1024,
};

struct gzip_members {
    struct libdeflate_compressor *compressor;
    z_stream stream;
    bool streaming;
    size_t size;
    char record[WHOLE_SIZE];
    char output[WHOLE_SIZE + WHOLE_SIZE / 64]; /* what does not shrink grows by far less */
};

struct gzip_members *gyre__gzip_new(void) {
    struct gzip_members *self = gyre_alloc(sizeof *self);
    if (!self) return NULL;
    self->stream = (z_stream){.zalloc = foreign_alloc_array, .zfree = foreign_free};
    if ((self->compressor = libdeflate_alloc_compressor(LEVEL)) &&
        deflateInit2(&self->stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) == Z_OK)
        return self;
    gyre__gzip_free(self);
    return NULL;
}

void gyre__gzip_free(struct gzip_members *self) {
    if (!self) return;
    libdeflate_free_compressor(self->compressor);
    deflateEnd(&self->stream);
    gyre_free(self);
}

void gyre__gzip_begin(struct gzip_members *self) {
    self->streaming = false;
    self->size = 0;
}

static int stream_out(struct gzip_members *self, struct archive *archive, gyre_slice bytes,
                      int flush) {
    z_stream *stream = &self->stream;
    stream->next_in = (const unsigned char *)bytes.data;
    stream->avail_in = (unsigned)bytes.size;
    do {
        stream->next_out = (unsigned char *)self->output;
        stream->avail_out = sizeof self->output;
        if (deflate(stream, flush) == Z_STREAM_ERROR) return archive->error = -EIO;
        gyre__archive_put(archive,
                          (gyre_slice){self->output, sizeof self->output - stream->avail_out});
    } while (!stream->avail_out);
    return archive->error;
}

int gyre__gzip_put(struct gzip_members *self, struct archive *archive, gyre_slice bytes) {
    if (!self->streaming && bytes.size <= WHOLE_SIZE - self->size) {
        slice_copy(self->record + self->size, bytes);
        self->size += bytes.size;
        return archive->error;
    }
    if (!self->streaming) {
        self->streaming = true;
        deflateReset(&self->stream);
        stream_out(self, archive, (gyre_slice){self->record, self->size}, Z_NO_FLUSH);
    }
    return stream_out(self, archive, bytes, Z_NO_FLUSH);
}

int gyre__gzip_end(struct gzip_members *self, struct archive *archive) {
    if (self->streaming) return stream_out(self, archive, SLICE(""), Z_FINISH);
    size_t size = libdeflate_gzip_compress(self->compressor, self->record, self->size, self->output,
                                           sizeof self->output);
    if (!size) archive->error = -EIO;
    return gyre__archive_put(archive, (gyre_slice){self->output, size});
}
