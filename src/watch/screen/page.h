/* The pages of the screen. */
#pragma once

typedef enum { PAGE_PORTS, PAGE_DETAIL, PAGE_COLLECTIVES, PAGE_HELP, PAGE_COUNT } Page;
