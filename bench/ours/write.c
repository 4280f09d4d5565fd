/* The work of writing a file. */
#include "../common/write_work.h"
#include "check.h"

static int write_blocks(void *arg) {
    struct write_work *work = arg;
    while (work->done < work->writes)
        check(gyre_file_write(fileno(work->file), work->block, work->size, write_work_next(work)),
              "gyre_file_write");
    return 0;
}

int main(int argc, char **argv) {
    struct write_work work = write_work_begin(argc, argv);
    check(gyre_run(write_blocks, &work), "gyre_run");
    write_work_end(&work);
    return 0;
}
