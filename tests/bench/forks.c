/* The edges of the expert's forked streams. */
#include "forks.h"
#include "catalog.h"
#include "support/test.h"

#include <stdio.h>

struct expectation {
    const char *workload;
    bool forked;
    size_t first_op;
    const char *edges; /* each op's predecessors, latest first, and a semicolon */
};

static void check_edges(void *user) {
    const struct expectation *expected = user;
    const struct entry *entry = CATALOG;
    while (strcmp(entry->name, expected->workload) != 0) CHECK(++entry < CATALOG + CATALOG_COUNT);
    const struct predecessors *op = find_predecessors(entry->build(), expected->forked) + expected->first_op;
    char found[256] = "";
    for (size_t length = 0; length < strlen(expected->edges); op++) {
        for (size_t i = 0; i < op->count; i++)
            length += (size_t)snprintf(found + length, sizeof found - length, "%zu ", op->ops[i]);
        found[length++] = ';';
    }
    CHECK_THAT(strcmp(found, expected->edges) == 0, "the edges are \"%s\"", found);
}

static void expect(struct expectation expected) {
    CHECK(attempt(expected.workload, check_edges, &expected));
}

TEST(a_decoder_forks_for_its_projections) {
    expect((struct expectation){"decoder 384, 6 layers", true, 0, ";0 ;0 ;0 ;1 ;2 ;5 4 3 ;6 ;7 ;8 ;9 ;9 ;11 10 ;"});
}

/* Op 5 updates x from p, which op 9 overwrites. */
TEST(a_write_waits_for_a_reader_in_another_lane) {
    expect((struct expectation){"cg 128 x 128", true, 5, "4 ;4 ;6 ;7 ;8 5 ;"});
}

TEST(independent_solves_share_no_edge_unless_they_are_in_one_stream) {
    expect((struct expectation){"six solves, 64 x 64", true, 161, "160 ;;162 ;"});
    expect((struct expectation){"six solves, 64 x 64", false, 161, "160 ;161 ;162 ;"});
}
