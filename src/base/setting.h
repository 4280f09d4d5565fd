#ifndef GYRE_BASE_SETTING_H
#define GYRE_BASE_SETTING_H

#include "base/slice.h"

/* Returns -GYRE_ESETTING, whose text on this thread then names the variable and its `word`. */
int gyre__refuse_setting(const char *variable, const char *takes, gyre_slice word);

#endif
