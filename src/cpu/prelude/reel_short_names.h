/* glibc's, which every source has under nvcc. If an error points here, build.c compiles again without them. */
#ifndef __REEL_FEWER_NAMES__
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif
