/* File paths, as text. What returns a new path returns null without memory. */
#pragma once

/* "a/b.ini" gives "a"; "b.ini" gives "."; "/b.ini" gives "/". */
char *path_folder(const char *path);

/* The part after the last slash. */
const char *path_name(const char *path);

/* `path` as seen from `folder`. An absolute path, or one from ".", stays as it is. */
char *path_join(const char *folder, const char *path);

/* `path` as seen from the folder that holds `file`. */
char *path_beside(const char *file, const char *path);
