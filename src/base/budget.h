/* What copying costs a turn of the loop. */
#ifndef GYRE_BASE_BUDGET_H
#define GYRE_BASE_BUDGET_H

/* So many bytes take as much of the turn's budget as a callback or a cancel point does. */
enum {
    BYTES_PER_BUDGET = 2048
};

#endif
