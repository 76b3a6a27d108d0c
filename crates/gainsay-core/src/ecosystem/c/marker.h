/* Starts a marked file. It includes no header, which could clash with the file's own. */
#ifndef GAINSAY_MARKER
#define GAINSAY_MARKER
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif
#ifdef __APPLE__
#define GAINSAY_LIBC(name) __asm__("_" name)
#else
#define GAINSAY_LIBC(name) __asm__(name)
#endif
#pragma GCC visibility push(default)
extern char *gainsay_getenv(const char *) GAINSAY_LIBC("getenv");
extern int gainsay_creat(const char *, unsigned) GAINSAY_LIBC("creat");
extern int gainsay_close(int) GAINSAY_LIBC("close");
#pragma GCC visibility pop
static __attribute__((unused)) void gainsay_mark(const char *gainsay_name) {
  static char gainsay_path[4096];
  const char *gainsay_tree = gainsay_getenv("GAINSAY_TREE");
  unsigned gainsay_end = 0;
  if (!gainsay_tree || gainsay_path[0]) return;
  while (*gainsay_tree && gainsay_end < 4000) gainsay_path[gainsay_end++] = *gainsay_tree++;
  while (*gainsay_name) gainsay_path[gainsay_end++] = *gainsay_name++;
  gainsay_close(gainsay_creat(gainsay_path, 0644));
}
#endif
#line 1
