/* The reference of every command and flag, made from the tables that parse them. */
#pragma once

#include <stdio.h>

void manual_write_man(FILE *out);
void manual_write_markdown(FILE *out);
