# Descriptions of files, dependencies and a GPU's kernels, with the stand-in for the driver.
reel_add_test_program(inspect cuda_rig standin.c)
