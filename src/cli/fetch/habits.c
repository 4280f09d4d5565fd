#include "cli/fetch/habits.h"

#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

#define NO_BODY "only GET is sent, with no body"

static const struct {
    const char *flags, *advice;
} habits[] = {
    {"-L --location", "redirects are always followed"},
    {"-f --fail", "an HTTP error is always a failure"},
    {"-s -S -nv --silent --show-error --no-verbose", "-q prints nothing but failures"},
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
    {"-U", "-A TEXT sets the user agent"},
    {"-e --referer", "-H 'Referer: URL' sets the referrer; gyre crawl has --ignore-robots"},
    {"--load-cookies", "-b FILE sends cookies"},
    {"--no-check-certificate", "--insecure verifies no certificate"},
    {"-F --data --data-raw --data-binary --json --form --post-data --request --method", NO_BODY},
    {"-X", NO_BODY "; gyre crawl --exclude REGEX leaves URLs out"},
    {"-I --head", NO_BODY "; --warc FILE keeps headers; gyre crawl --include REGEX picks pages"},
    {"-m", "gyre crawl mirrors a site; --max-time TIME limits a URL"},
    {"-r --recursive --mirror", "gyre crawl follows links, with no flag"},
    {"-p -np --page-requisites --no-parent", "gyre crawl does that by default"},
    {"-l --level", "gyre crawl --depth N limits the depth"},
    {"-E -K --adjust-extension", "gyre crawl --convert-links makes a copy browsable"},
    {"-k", "it would be --convert-links in wget, and --insecure in curl: give one of those"},
    {"-D --domains --span-hosts", "gyre crawl --hosts 'NAME,*.NAME' takes in other hosts"},
    {"-R --reject --reject-regex --accept --accept-regex",
     "gyre crawl has --include and --exclude, which take a REGEX such as '\\.(pdf|zip)$'"},
    {"--spider", "gyre crawl --check checks links"},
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

const char *fetch_objection(const char *flag, const char *value) {
    for (size_t i = 0; !value && i < COUNT_OF(habits); i++)
        if (is_among(habits[i].flags, slice_of(flag))) return habits[i].advice;
    if (!value) return NULL;
    if (flag[1] == 'd' && (looks_like_a_body(value) || is_url(value)))
        return "names a folder, and " NO_BODY "; if that is a folder, give it with --dir";
    if (flag[1] == 'H' && is_url(value))
        return "takes a header, not a URL; gyre crawl --hosts LIST takes in other hosts";
    if (flag[1] == 'x' && is_url(value) && has_path(value))
        return "takes a proxy, which has no path; files are saved as host/path by default";
    return NULL;
}

const char *crawl_objection(const char *flag, const char *value) {
    if (value && flag[1] == 'A' && looks_like_file_kinds(value))
        return "sets the user agent, not which files to save; --exclude REGEX leaves URLs out; "
               "if that is an agent, give it with --user-agent";
    return fetch_objection(flag, value);
}
