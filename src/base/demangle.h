/* C++ symbols as people write them. Anonymous namespaces and nvcc's wrappers for internal linkage are left out. */
#ifndef REEL_BASE_DEMANGLE_H
#define REEL_BASE_DEMANGLE_H

/* The qualified name without template arguments or parameters: "_ZN2ns5scaleIfEEvPT_" gives "ns::scale". Any other
 * symbol is copied as it is. NULL when out of memory. */
char *rl_plain_name(const char *symbol);
/* The same with its template arguments, as in "ns::scale<float>". If one of them has no name to write, as a lambda has
 * none, it gives the plain name. */
char *rl_instance_name(const char *symbol);

#endif
