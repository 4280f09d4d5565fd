/* What to tell someone who types curl's or wget's flags. Each is a command_spec's `objection`. */
#ifndef GYRE_CLI_FETCH_HABITS_H
#define GYRE_CLI_FETCH_HABITS_H

const char *fetch_objection(const char *flag, const char *value);
const char *crawl_objection(const char *flag, const char *value);

#endif
