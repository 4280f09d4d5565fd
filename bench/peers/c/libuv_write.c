/* The work of writing a file, on libuv. */
#include "../../common/write_work.h"
#include "libuv_check.h"

static struct write_work work;

static void on_written(uv_fs_t *request);

static void write_next(uv_fs_t *request) {
    uv_buf_t block = uv_buf_init((char *)work.block, (unsigned)work.size);
    check(uv_fs_write(uv_default_loop(), request, fileno(work.file), &block, 1,
                      write_work_next(&work), on_written),
          "uv_fs_write");
}

static void on_written(uv_fs_t *request) {
    check(request->result, "write");
    uv_fs_req_cleanup(request);
    if (work.done < work.writes) write_next(request);
}

int main(int argc, char **argv) {
    work = write_work_begin(argc, argv);
    uv_fs_t request;
    write_next(&request);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    write_work_end(&work);
    return 0;
}
