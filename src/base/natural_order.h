#pragma once

/* As strcmp(), but that runs of digits are compared as numbers: mlx5_2 comes before mlx5_10. */
int natural_order(const char *a, const char *b);
