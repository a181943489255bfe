#include "report/regex.h"

pcre2_code *regex_compile(const char *pattern, uint32_t options, struct error *err)
{
    int code;
    PCRE2_SIZE offset;
    pcre2_code *regex = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    if (!regex) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        error_set(err, "'%s' is not a regular expression: %s", pattern, (const char *)cause);
    }
    return regex;
}

bool regex_find(const pcre2_code *regex, const char *name, bool *is_found, struct error *err)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    int status = pcre2_match(regex, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL);
    pcre2_match_data_free(match);
    *is_found = status >= 0;
    return status >= PCRE2_ERROR_NOMATCH ||
           error_set(err, "it takes too many steps to match against '%.60s'; simplify it", name);
}

bool regex_check(const char *pattern, struct error *err)
{
    pcre2_code *regex = regex_compile(pattern, 0, err);
    bool ok = regex;
    pcre2_code_free(regex);
    return ok;
}
