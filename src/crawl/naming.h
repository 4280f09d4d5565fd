/* The names under which URLs are saved. These are pure functions, so a URL's names never change;
 * which of them it gets is the record's business. No name leaves its folder or is ".gyre". */
#ifndef GYRE_CRAWL_NAMING_H
#define GYRE_CRAWL_NAMING_H

#include <gyre/url.h>
#include <limits.h>

enum {
    NAME_SIZE = NAME_MAX + 1,
    FOLDER_SIZE = 2048, /* leaves room under PATH_MAX for the output folder and the name */
};

/* Copies the output folder's name to `out`, with a slash and a NUL, and returns as much of that as
 * goes before the paths that are reported. */
gyre_slice gyre__folder_prefix(char *out, gyre_slice folder);

/* Writes "host[_port]/dir/dir". */
void gyre__folder_name(char folder[FOLDER_SIZE], const gyre_url *url);

/* Choice 0 is the ordinary name. Later choices have a hash of the URL added. */
void gyre__file_name(char name[NAME_SIZE], const gyre_url *url, unsigned choice);

/* The same without the query and with no leading dot, for a file that has no folder of its host. */
void gyre__flat_name(char name[NAME_SIZE], const gyre_url *url, unsigned choice);

/* What must follow `name` for a browser to know a file of this Content-Type; often "". */
const char *gyre__missing_ending(gyre_slice name, gyre_slice type);

/* Makes room for it if need be. */
void gyre__add_ending(char name[NAME_SIZE], const char *ending);

/* Content-Type without its parameters. */
gyre_slice gyre__media_type(gyre_slice type);

/* Choices for one folder whose ordinary name is taken by something else. */
void gyre__subfolder_name(char name[NAME_SIZE], gyre_slice ordinary, unsigned choice);

/* Copies a path that a user chose, without "." steps and doubled slashes. `out` needs path.size
 * bytes. Returns the size, or 0 unless it is a printable name for a file within the folder. */
size_t gyre__clean_path(char *out, gyre_slice path);

#endif
