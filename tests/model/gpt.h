/* GPT-3, in the letters of Korthikanti et al. (arXiv 2205.05198). */
#pragma once

#include "support/expect.h"
#include "support/simulate.h"

static const double s = 2048;  /* sequence */
static const double b = 2;     /* micro-batch */
static const double h = 12288; /* hidden */
static const double a = 96;    /* heads */
static const double layers = 96;

#define GPT "model=gpt3-175b seq=2048 micro-batch=2 "
