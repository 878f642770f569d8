/* The shortest decimal text that reads back as the same finite number, in every locale. */
#pragma once
#include <stdbool.h>

enum { DECIMAL_SIZE = 40 };

/* With `single`, `number` is a float, and the text gives that float whether it is read directly or
 * through a double. The forms are JSON's: "7", "-0.0", "0.001", "1.5e-7", "1e21". */
void decimal_shortest(char text[DECIMAL_SIZE], double number, bool single);
