#include "base/order.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define DIGITS "0123456789"

int order_doubles(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

int order_uint32s(const void *a, const void *b)
{
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

int order_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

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
