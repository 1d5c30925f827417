/* The PTX of Reel's own kernels, which each opening of a device reads. The linker gives the library this file's copy.
 * A sweep opens a device for each failure, and with the whole text it would spend most of its time on that. */
#ifndef REEL_TESTS_FAULTS_BUILTINS_H
#define REEL_TESTS_FAULTS_BUILTINS_H

void use_whole_builtins(void);
/* Every function only returns. That suits the stand-in, which knows the kernels by their names. */
void use_empty_builtins(void);

#endif
