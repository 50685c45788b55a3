/*
 * Joins a page's modules into one. They are plain ES modules in src/page/script, with two rules:
 * an import reads `import { a, b } from "./file.js";`, and no two top-level names are alike.
 */
#pragma once

/* NAME.js after all that it imports. The caller frees it. */
char *bundle_script(const char *name);
