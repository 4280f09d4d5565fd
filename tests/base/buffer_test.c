#include "support/test.h"

LOOP_TEST(a_buffer_is_a_queue_of_bytes) {
    char *source = make_pattern(8 << 20);
    gyre_buffer *buffer = NULL;
    size_t appended = 0, consumed = 0;
    for (int step = 0; step < 2000; step++) {
        size_t size = random_below(1U << random_below(13));
        if (random_below(2)) {
            expect_ok(gyre_buffer_append(&buffer, source + appended, size));
            appended += size;
        } else {
            gyre_buffer_consume(&buffer, size);
            consumed = consumed + size < appended ? consumed + size : appended;
        }
        gyre_slice held = gyre_buffer_bytes(buffer);
        expect(held.size, appended - consumed);
        expect(buffer == NULL, held.size == 0);
        assert_memory_equal(held.data, source + consumed, held.size);
    }
    gyre_buffer_free(buffer);
    free(source);
}

TEST(a_failed_append_keeps_the_contents) {
    gyre_buffer *buffer = NULL;
    char large[4096] = "";
    expect_ok(gyre_buffer_append(&buffer, "kept", 4));
    fail_allocation(1);
    expect(gyre_buffer_append(&buffer, large, sizeof large), -ENOMEM);
    expect(gyre_buffer_bytes(buffer).size, 4);
    assert_memory_equal(gyre_buffer_bytes(buffer).data, "kept", 4);
    assert_null(gyre_buffer_new(SIZE_MAX));
    gyre_buffer_free(buffer);
}
