/* Sizes, rates and times: reading them with their units, and writing them for people. */
#pragma once

#include "base/number.h"

#define NS_PER_US 1e3
#define NS_PER_S 1e9
#define S_PER_DAY 86400.0
#define BYTES_PER_GB 1e9
#define BYTES_PER_MIB 1048576.0
#define BYTES_PER_GIB 1073741824.0
#define BITS_PER_BYTE 8.0

/* 4096, 1e9, 8K, 1.5M, 2GiB. K, M, G and T are powers of two, as in nccl-tests. */
NumberStatus units_parse_bytes(const char *text, uint64_t max, uint64_t *bytes);

/* 200 (GB/s), 200GB/s, 200GiB/s, 400Gb/s, and the same with M or T. 1 GB/s is 1 byte per ns. */
NumberStatus units_parse_rate(const char *text, double *rate_GBps);

/* A short text returned by value; `.text` lasts to the end of the statement that uses it. */
typedef struct {
    char text[48];
} ShortText;

/* Exact microseconds for CSV and JSON: 2812.500 */
ShortText units_format_us(int64_t time_ns);

/* Four digits in the unit that suits: 166.3 ms */
ShortText units_format_time(double time_ns);

/* Three digits, with a range in the same unit: 15.4 s (14.6 to 16.5) */
ShortText units_format_time_range(double time_ns, double low_ns, double high_ns);

/* As a time, but going on to minutes, hours and days: 12.5 min */
ShortText units_format_duration(double time_s);

/* 384 MiB */
ShortText units_format_bytes(uint64_t bytes);

/* 9,216 */
ShortText units_format_count(uint64_t count);

/* The same for any amount from 0 up, rounded; below 10 it keeps three digits. */
ShortText units_format_amount(double amount);
