/* Writes the C source that compiles files into the program: embed OUTPUT ROOT PATH... */
#include <stdbool.h>
#include <stdio.h>

enum { BYTES_PER_LINE = 16, FIRST_PATH = 3 };

static bool write_array(FILE *out, int index, const char *root, const char *path)
{
    char full_path[4096];
    snprintf(full_path, sizeof full_path, "%s/%s", root, path);
    FILE *in = fopen(full_path, "rb");
    if (!in) {
        perror(full_path);
        return false;
    }
    fprintf(out, "static const char file_%d[] = {", index);
    int byte = 0;
    for (size_t count = 0; (byte = fgetc(in)) != EOF; count++)
        fprintf(out, "%s'\\%o',", count % BYTES_PER_LINE == 0 ? "\n" : "", (unsigned)byte);
    fputs("0};\n", out);
    bool was_read = !ferror(in);
    return fclose(in) == 0 && was_read;
}

int main(int argc, char **argv)
{
    FILE *out = argc > FIRST_PATH ? fopen(argv[1], "w") : NULL;
    if (!out) {
        fputs("usage: embed OUTPUT ROOT PATH...\n", stderr);
        return 2;
    }
    fputs("#include \"base/embedded.h\"\n", out);
    bool is_whole = true;
    for (int i = FIRST_PATH; i < argc && is_whole; i++)
        is_whole = write_array(out, i, argv[2], argv[i]);
    fputs("const EmbeddedFile embedded_files[] = {\n", out);
    for (int i = FIRST_PATH; i < argc; i++)
        fprintf(out, "{\"%s\", file_%d},\n", argv[i], i);
    fputs("{NULL, NULL}};\n", out);
    return fclose(out) == 0 && is_whole ? 0 : 1;
}
