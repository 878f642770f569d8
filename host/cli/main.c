#include <stdio.h>

int main(void)
{
    return puts("tickwell " PACKAGE_VERSION) < 0;
}
