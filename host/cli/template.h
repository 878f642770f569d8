/* The files of sdk/template, which the build puts into the command. */
#pragma once

struct template_file {
    const char *kind; /* the template that it belongs to, which is its folder; empty for all */
    const char *name;
    const char *text;
};

/* Ends with a null name. In names and texts, TEMPLATE_WORD stands for the plugin's name, where the
 * files say "starter". */
extern const struct template_file template_files[];

#define TEMPLATE_WORD "\1"
