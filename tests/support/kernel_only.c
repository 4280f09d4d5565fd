#include "support/kernel_only.h"

#include <stddef.h>
#include <string.h>

#define FOREIGN "it waits on a real descriptor"
#define THREADS "it needs a job, or a peer, that runs on a thread beside the loop"
#define PROCESSES "it starts processes"
#define NAME_SERVER "it asks a real name server through c-ares"
#define LIMIT "it lowers the kernel's descriptor limit"
#define SWEPT "it is slow, and tests/sim has the same sweep"
#define BULK "it is slow, and never reaches the back end"
#define OPTIONS "it reads the kernel's socket options"
#define PACKETS "it looks at what the kernel does with packets"

/* By a test's name, or by the end of its file's. */
static const char *const reasons[][2] = {
    {"a_hang_up_wakes_a_reader", FOREIGN},
    {"each_wait_counts_a_few_system_calls", FOREIGN},
    {"an_unreferenced_watcher_of_a_file_lets_the_run_end", FOREIGN},
    {"bad_watchers_are_refused", FOREIGN},
    {"files_are_always_ready", FOREIGN},
    {"many_descriptors_are_all_served", FOREIGN},
    {"a_task_waits_for_a_descriptor_and_for_the_pool", FOREIGN},
    {"a_reused_watched_descriptor_gets_no_stale_event", FOREIGN},
    {"a_cancelled_read_leaves_later_input_to_others", FOREIGN},
    {"a_terminal_is_a_stream_whose_read_can_be_cancelled", FOREIGN},
    {"a_terminal_that_is_behind_does_not_block_the_loop", FOREIGN},
    {"blocking_descriptors_stay_blocking_and_do_not_block_the_loop", FOREIGN},
    {"writing_a_file_to_a_blocking_socket_does_not_stop_the_loop", FOREIGN},
    {"opening_a_fifo_waits_for_its_other_end_and_can_be_cancelled", FOREIGN},
    {"clients_that_came_before_the_server_get_its_socket_options", OPTIONS},
    {"a_socket_that_waits_to_send_a_file_has_only_its_owners_cork", OPTIONS},
    {"freeing_the_loop_pays_what_it_owes", "its peer outlasts the loop"},
    {"a_shortage_on_this_machine_ends_the_run", "it replaces socket(2) with the kernel's"},
    {"a_crawl_that_lacks_memory_says_so_or_is_whole", SWEPT},
    {"running_out_of_memory_anywhere_leaks_and_damages_nothing", SWEPT},
    {"a_million_continuations_resolve", BULK},
    {"a_million_continuations_are_cancelled_from_the_tail", BULK},
    {"jobs_run_side_by_side", THREADS},
    {"only_a_job_that_has_not_started_can_be_cancelled", THREADS},
    {"a_task_stays_parked_until_its_job_lets_go", THREADS},
    {"deadlines_that_race_a_live_peer_lose_no_byte", THREADS},
    {"pool_threads_start_lazily_and_block_all_signals", THREADS},
    {"the_disk_is_touched_only_from_the_pool", THREADS},
    {"a_slow_disk_does_not_stall_the_sockets", THREADS},
    {"a_slow_disk_pushes_back_before_memory_grows", THREADS},
    {"waiting_for_the_disk_does_not_count_against_a_url", THREADS},
    {"io/process_test.c", PROCESSES},
    {"io/workers_test.c", PROCESSES},
    {"io/dns_test.c", NAME_SERVER},
    {"accept_at_the_descriptor_limit_keeps_the_client_and_does_not_spin", LIMIT},
    {"at_the_descriptor_limit_clients_stay_queued", LIMIT},
    {"bytes_behind_urgent_data_are_seen", PACKETS},
    {"small_writes_leave_as_one_send", PACKETS},
    {"pipelined_requests_are_answered_in_order_in_one_send", PACKETS},
};

const char *why_kernel_only(const char *name, const char *file) {
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        if (strcmp(name, reasons[i][0]) == 0 || strstr(file, reasons[i][0])) return reasons[i][1];
    return NULL;
}
