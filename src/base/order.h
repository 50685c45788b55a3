/* Comparisons for sorting. */
#pragma once

/* -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For qsort() and g_array_sort(), into rising order. */
int order_doubles(const void *a, const void *b);
int order_uint32s(const void *a, const void *b);
int order_texts(const void *a, const void *b); /* of char *, as strcmp() */

/* As strcmp(), but that runs of digits are compared as numbers: mlx5_2 comes before mlx5_10. */
int natural_order(const char *a, const char *b);
