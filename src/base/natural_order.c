#include "base/natural_order.h"

#include <glib.h>
#include <string.h>

#define DIGITS "0123456789"

int natural_order(const char *a, const char *b)
{
    for (; *a || *b; a++, b++) {
        size_t a_digits = strspn(a, DIGITS);
        size_t b_digits = strspn(b, DIGITS);
        if (a_digits > 0 && b_digits > 0 && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        if (*a != *b)
            return (guchar)*a - (guchar)*b;
    }
    return 0;
}
