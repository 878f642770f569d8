/* What dlopen would give for a path. It goes by the name alone, and dlclose does not always unload:
 * not a C++ library with unique symbols, nor one that another world has open. */
#pragma once

enum residence {
    NOT_RESIDENT,
    RESIDENT,          /* the file that is there now is loaded */
    OLD_BUILD_RESIDENT /* one that was there earlier is, or that cannot be ruled out */
};

enum residence residence_of(const char *path);
