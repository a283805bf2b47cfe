// C compilers only warn about these.
#include <stdio.h>

void count(size_t *total);
static void first(const char **names) { puts(names[0]); }
static void bytes(unsigned char *data) { data[0] = 1; }

void use(const char **names, char **words, char *text, int narrow, size_t wide) {
    const char **head = *names;  //~ warning build/incompatible-pointer
    const char **same = names;
    first(*head);  //~ warning build/incompatible-pointer
    first(same);
    first(words);
    count(wide);  //~ warning build/incompatible-pointer
    count(&narrow);  //~ warning build/incompatible-pointer
    count(&wide);
    bytes(text);
}
