# How a folder adds its suites, and which builds run them.

# These start first, so that the cores finish together.
set(longest_suites faults_standin conformance_contention_cpu cuda_standin tuning_standin rewrites_random footprints
    python python_standin python_torch)

# These have one thread, so ThreadSanitizer would find nothing in them, and take minutes for it.
set(single_threaded_suites bench_plans cuda_conditions_ptx cuda_declarations cuda_footprints cuda_imports cuda_linking
    examples_wav faults_standin footprints inspect interpreter plans plans_benchmark rewriter rewriter_assembly
    rewrites_random threaded_search unit_cache unit_conflicts unit_containers unit_demangle unit_digest unit_given
    unit_image unit_image_ptx unit_nvcc unit_nvrtc unit_plan unit_ptx unit_ptx_body unit_toolkit unit_utf8)

# Builds what the suites with the label "threads" need.
add_custom_target(suites_with_threads)

# A suite is a command that prints one line for each test: "PASS name", "FAIL name: why" or "SKIP name: why".
# One that runs a .sh or .py file gets the label "script", which the sanitizer builds leave out. Any other gets the label
# "threads", for ThreadSanitizer, unless it is listed above.
function(reel_add_suite name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT REEL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
    if(name IN_LIST longest_suites)
        list(FIND longest_suites ${name} place)
        math(EXPR cost "1000 - ${place}")
        set_tests_properties(${name} PROPERTIES COST ${cost})
    endif()
    if("${ARGN}" MATCHES "\\.(sh|py)(;|$)")
        set_tests_properties(${name} PROPERTIES LABELS script)
    elseif(NOT name IN_LIST single_threaded_suites)
        set_tests_properties(${name} PROPERTIES LABELS threads)
        foreach(word ${ARGN})
            if(word MATCHES "\\$<TARGET_FILE:(.*)>")
                add_dependencies(suites_with_threads ${CMAKE_MATCH_1})
            elseif(TARGET ${word})
                add_dependencies(suites_with_threads ${word})
            endif()
        endforeach()
    endif()
endfunction()

# A suite of TEST()s in C. Link it with `reel`, or with `reel_internals` to reach behind the public interface.
function(reel_add_test_program name library)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE test_support ${library})
    reel_add_suite(${name} ${name})
endfunction()
