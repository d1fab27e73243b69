/* The functions of the language, as users see them. */
#pragma once

struct function_summary {
    const char *name;
    const char *signature;
    const char *summary;
};

int catalogue_count(void);
struct function_summary catalogue_entry(int index);
