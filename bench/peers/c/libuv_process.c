/* Starts /bin/true and waits for it, one after another, on libuv. */
#include "../../common/meter.h"
#include "libuv_check.h"

static size_t ended;

static void on_ended(uv_process_t *process, int64_t status, int signal) {
    expect(status == 0 && signal == 0, "the child to succeed");
    ended++;
    uv_close((uv_handle_t *)process, NULL);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "libuv_process PROCESSES");
    char *command[] = {"/bin/true", NULL};
    uv_stdio_container_t inherited[3];
    for (int fd = 0; fd < 3; fd++)
        inherited[fd] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = fd};
    uv_process_options_t options = {.exit_cb = on_ended,
                                    .file = command[0],
                                    .args = command,
                                    .stdio_count = 3,
                                    .stdio = inherited};

    struct meter meter = meter_start();
    for (size_t left = parse_count(argv[1]); left > 0; left--) {
        uv_process_t process;
        check(uv_spawn(uv_default_loop(), &process, &options), "uv_spawn");
        uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    }
    meter_stop(&meter);
    meter_add_children(&meter);
    meter_report(&meter, ended, NULL);
    return 0;
}
