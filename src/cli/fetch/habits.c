#include "cli/fetch/habits.h"

#include <unistd.h>

#include "base/slice.h"

#define NO_BODY "only GET is sent, with no body"
#define NO_HEADERS "headers are not shown, but --warc FILE keeps them"
#define REFERRER "-H 'Referer: URL' sets the referrer"
#define CRAWL_DEFAULT "gyre crawl does that by default"
#define CONVERT "gyre crawl --convert-links makes a copy browsable"
#define HOSTS "gyre crawl --hosts 'NAME,*.NAME' takes in other hosts"
#define INCLUDE "gyre crawl --include REGEX says which pages to follow"
#define EXCLUDE "gyre crawl --exclude REGEX, such as '\\.(pdf|zip)$', leaves URLs out"

struct habit {
    const char *flags, *advice;
};

/* These letters mean one thing to curl and another to wget. */
static const struct habit in_a_fetch[] = {
    {"-r", "no range can be asked for; gyre crawl follows links"},
    {"-m", "--max-time TIME limits a URL; gyre crawl mirrors a site"},
    {"-I -D --include", NO_HEADERS},
    {"-X", NO_BODY},
    {"-E", "--cert FILE gives a client certificate"},
    {"-R", "a file gets the server's date by default"},
    {"-e", REFERRER},
    {"--convert-links", CONVERT},
    {0},
};

static const struct habit in_a_crawl[] = {
    {"-r -m", CRAWL_DEFAULT},
    {"-I", INCLUDE},
    {"-D", HOSTS},
    {"-X -R", EXCLUDE},
    {"-E -K", CONVERT},
    {"-e", "--ignore-robots disregards robots.txt"},
    {"-k", "it would be --convert-links in wget, and --insecure in curl: give one of those"},
    {0},
};

static const struct habit in_both[] = {
    {"-L --location", "redirects are always followed"},
    {"-f --fail", "an HTTP error is always a failure"},
    {"-s -nv --silent --show-error --no-verbose", "-q prints nothing but failures"},
    {"-S", "failures are always printed; " NO_HEADERS},
    {"-O --remote-name --output-document",
     "--flat saves by base name, gyre fetch -o FILE under a name, and -o - to standard output"},
    {"-P --output-dir --directory-prefix", "-d DIR names the folder"},
    {"-c -C --continue --continue-at", "a download resumes by default; cookies are not saved"},
    {"-N -z --timestamping", "what has not changed is not fetched again"},
    {"-nc --no-clobber", "--skip-existing leaves complete files alone"},
    {"-nd -nH --no-directories --no-host-directories --cut-dirs", "--flat drops every folder"},
    {"-Z --parallel --parallel-max", "URLs are fetched in parallel; -j N says how many"},
    {"--compressed", "compression is always asked for"},
    {"-t --tries --retry", "--retries N counts the tries after the first"},
    {"-T --connect-timeout", "--timeout TIME limits a silence; nothing is uploaded"},
    {"-w --wait", "--delay TIME pauses between requests; --report FILE gives results to a script"},
    {"-Y -y --speed-limit", "--speed-floor SIZE in --speed-time TIME gives up on a slow body"},
    {"--max-filesize", "--max-size SIZE limits a body"},
    {"--password --http-user --http-password", "-u USER:PASSWORD logs in"},
    {"--ca-certificate", "--cacert FILE names the authority to trust"},
    {"--certificate --private-key", "--cert FILE and --key FILE give a client certificate"},
    {"--warc-file", "--warc FILE writes an archive"},
    {"--out-null --delete-after", "--discard saves nothing"},
    {"-U", "-A TEXT sets the user agent"},
    {"--referer", REFERRER},
    {"--load-cookies", "-b FILE sends cookies"},
    {"--no-check-certificate", "--insecure verifies no certificate"},
    {"-F --data --data-raw --data-binary --json --form --post-data --request --method", NO_BODY},
    {"--head", NO_HEADERS},
    {"-p -np --page-requisites --no-parent --recursive --mirror", CRAWL_DEFAULT},
    {"-l --level", "gyre crawl --depth N limits the depth"},
    {"--adjust-extension", CONVERT},
    {"--domains --span-hosts", HOSTS},
    {"--accept-regex", INCLUDE},
    {"--accept", "files cannot be picked by kind; " EXCLUDE},
    {"--reject --reject-regex", EXCLUDE},
    {"--spider", "gyre crawl --check checks links"},
    {0},
};

static bool is_among(const char *words, gyre_slice word) {
    for (size_t size; *words; words += size + (words[size] == ' '))
        if (slice_equal((gyre_slice){words, size = strcspn(words, " ")}, word)) return true;
    return false;
}

static bool is_url(const char *value) {
    return strncasecmp(value, "http://", 7) == 0 || strncasecmp(value, "https://", 8) == 0;
}

static bool looks_like_a_body(const char *value) {
    bool is_form = value[strcspn(value, "=/")] == '=';
    return (is_form || (*value && strchr("{[@", *value))) && access(value, F_OK) != 0;
}

static bool has_path(const char *url) {
    const char *path = strchr(strstr(url, "://") + 3, '/');
    return path && path[1] && !strchr(path, '@'); /* which would make it part of a password */
}

static bool looks_like_file_kinds(const char *value) {
    static const char kinds[] =
        "htm html css js txt csv xml json pdf ps epub doc docx xls xlsx ppt "
        "pptx png jpg jpeg gif svg webp mp3 ogg flac wav mp4 mkv avi webm "
        "zip gz tgz bz2 xz tar 7z rar iso deb rpm exe";
    if (strpbrk(value, " /")) return false;
    return *value == '.' || strpbrk(value, "*,") || is_among(kinds, slice_of(value));
}

static const char *advice_in(const struct habit *habit, const char *flag) {
    while (habit->flags && !is_among(habit->flags, slice_of(flag)))
        habit++;
    return habit->advice;
}

static const char *objection_to_value(char letter, const char *value) {
    if (letter == 'd' && (looks_like_a_body(value) || is_url(value)))
        return "names a folder, and " NO_BODY "; if that is a folder, give it with --dir";
    if (letter == 'H' && (is_url(value) || *value == '-')) return "takes a header; " HOSTS;
    if (letter == 'i' && (is_url(value) || (value[0] == '-' && value[1])))
        return "names a local file that lists URLs; " NO_HEADERS;
    if (letter == 'x' && is_url(value) && has_path(value))
        return "takes a proxy, which has no path; files are saved as host/path by default";
    return NULL;
}

const char *fetch_objection(const char *flag, const char *value) {
    if (!value) return advice_in(in_a_fetch, flag) ?: advice_in(in_both, flag);
    return objection_to_value(flag[1], value);
}

const char *crawl_objection(const char *flag, const char *value) {
    if (!value) return advice_in(in_a_crawl, flag) ?: advice_in(in_both, flag);
    if (flag[1] == 'A' && looks_like_file_kinds(value))
        return "sets the user agent, not which files to save; --exclude REGEX leaves URLs out; "
               "if that is an agent, give it with --user-agent";
    return objection_to_value(flag[1], value);
}
