/* The file work on libuv. */
#include "../../common/file_work.h"
#include "libuv_check.h"

static struct file_work work;

static void on_read(uv_fs_t *request);

static void read_next(uv_fs_t *request) {
    uv_buf_t space = uv_buf_init((char *)work.space, (unsigned)work.read_size);
    check(uv_fs_read(uv_default_loop(), request, work.fd, &space, 1, file_work_offset(&work),
                     on_read),
          "uv_fs_read");
}

static void on_read(uv_fs_t *request) {
    check(request->result, "read");
    file_work_received(&work, (size_t)request->result);
    uv_fs_req_cleanup(request);
    if (work.done < work.reads) read_next(request);
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "libuv_file READ_SIZE READS");
    work = file_work_begin(parse_count(argv[1]), parse_count(argv[2]));
    uv_fs_t request;
    read_next(&request);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    file_work_end(&work);
    return 0;
}
