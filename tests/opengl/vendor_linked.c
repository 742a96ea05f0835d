/* Links a vendor of libglvnd, as programs do for Mesa's interop functions. */
#include <stdio.h>

const char *vendor_name(void);

int main(void)
{
    printf(" linked %s", vendor_name());
    return 0;
}
