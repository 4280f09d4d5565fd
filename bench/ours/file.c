/* The file work, by gyre_file_read or through a stream. */
#include "../common/file_work.h"
#include "check.h"

static struct file_work work;

static int read_at_offsets(void *unused) {
    while (work.done < work.reads) {
        ssize_t size = gyre_file_read(work.fd, work.space, work.read_size, file_work_offset(&work));
        check(size, "gyre_file_read");
        file_work_received(&work, (size_t)size);
    }
    return 0;
}

static int read_streams(void *unused) {
    while (work.done < work.reads) {
        must(lseek(work.fd, 0, SEEK_SET), "lseek");
        gyre_stream *stream;
        check(gyre_stream_from_fd(&stream, must(dup(work.fd), "dup")), "gyre_stream_from_fd");
        do {
            check(gyre_read_exactly(stream, work.space, work.read_size), "gyre_read_exactly");
            file_work_received(&work, work.read_size);
        } while (work.done < work.reads && file_work_offset(&work) != 0);
        check(gyre_close(stream), "gyre_close");
    }
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 4, "gyre_file (read | stream) READ_SIZE READS");
    bool streamed = parse_choice(argv[1], "read", "stream");
    work = file_work_begin(parse_count(argv[2]), parse_count(argv[3]));
    check(gyre_run(streamed ? read_streams : read_at_offsets, NULL), "gyre_run");
    file_work_end(&work);
    return 0;
}
