/* Named grids. */
#include "conformance/rounds.h"

enum { WORDS = 512 };

struct counting {
    struct fixture f;
    reel_kernel affine;
    reel_buffer words;
};

static struct counting open_counting(void) {
    struct fixture f = fixture_open();
    return (struct counting){f, basic_kernel(f, "affine"), fixture_buffer(f, NULL, sizeof(uint32_t[WORDS]))};
}

/* Each block adds 1 to its own word. */
static reel_status count_blocks(struct counting c, const char *name, uint32_t blocks) {
    return REEL_LAUNCH(c.f.stream, c.affine, reel_named_grid(name, reel_cover(blocks, 1)), reel_out(c.words),
                       reel_in(c.words), reel_u32(1), reel_named("add", reel_u32(1)), reel_u32(WORDS));
}

static uint32_t total(struct counting c) {
    uint32_t *words = downloaded(c.f, c.words), sum = 0;
    for (size_t i = 0; i < WORDS; i++) sum += words[i];
    free(words);
    return sum;
}

TEST(a_name_sets_every_grid_that_has_it_and_queued_launches_keep_theirs) {
    struct counting c = open_counting();
    void *address = address_of(c.words);
    uint32_t one = 1, count = WORDS, wanted = 3;
    char name[] = "keys";
    CHECK_OK(count_blocks(c, name, 3)); /* outside a capture a name changes nothing */
    CHECK_OK(count_blocks(c, name, 0));
    begin_ops(c.f, REPLAYED);
    CHECK_OK(count_blocks(c, name, 1));
    CHECK_OK(count_blocks(c, "other", 2));
    CHECK_OK(reel_launch_raw(c.f.stream, c.affine, reel_named_grid(name, ONE_THREAD),
                             (void *[]){&address, &address, &one, &one, &count}));
    name[0] = 'x';
    reel_graph graph = end_capture(c.f);
    hold_up(c.f.stream);
    for (uint32_t blocks = 1; blocks <= WORDS; blocks *= 2) {
        CHECK_OK(reel_graph_set_grid(graph, "keys", blocks, 1, 1));
        CHECK_OK(reel_graph_launch(c.f.stream, graph));
        wanted += 2 * blocks + 2;
    }
    CHECK_EQUAL(total(c), wanted);
    reel_graph_info info = fixture_graph_info(graph);
    CHECK(info.patches == 18 && info.rebuilds == 0);
    fixture_close(c.f);
}

TEST(a_named_grid_is_reached_inside_another_graph_and_a_conditional) {
    struct counting c = open_counting();
    reel_buffer yes = new_word(c.f, 1);
    begin_ops(c.f, REPLAYED);
    CHECK_OK(count_blocks(c, "keys", 1));
    reel_graph inner = end_capture(c.f);
    CHECK_OK(reel_graph_set_grid(inner, "keys", 5, 1, 1));
    begin_ops(c.f, REPLAYED);
    CHECK_OK(reel_graph_launch(c.f.stream, inner));
    CHECK_OK(reel_if(c.f.stream, yes, inner, (reel_graph){0}));
    reel_graph outer = end_capture(c.f);
    CHECK_OK(reel_graph_launch(c.f.stream, outer));
    CHECK_OK(reel_graph_set_grid(outer, "keys", 100, 1, 1));
    CHECK_OK(reel_graph_launch(c.f.stream, outer));
    CHECK_OK(reel_graph_launch(c.f.stream, inner));
    CHECK_EQUAL(total(c), 10 + 200 + 5);
    fixture_close(c.f);
}

TEST(a_refused_grid_leaves_the_graph_as_it_was) {
    struct counting c = open_counting();
    begin_ops(c.f, REPLAYED);
    CHECK_OK(count_blocks(c, "keys", 4));
    reel_graph graph = end_capture(c.f);
    CHECK_FAILS(reel_graph_set_grid(graph, "keys", 0, 1, 1), REEL_INVALID, "no blocks");
    CHECK_FAILS(reel_graph_set_grid(graph, "keys", 1, 0, 1), REEL_INVALID, "1 x 0 x 1");
    CHECK_FAILS(reel_graph_set_grid(graph, "keys", 1, 1, 65536), REEL_INVALID, "1 x 1 x 65536");
    CHECK_FAILS(reel_graph_set_grid(graph, "add", 1, 1, 1), REEL_INVALID, "is a value");
    CHECK_FAILS(reel_graph_set(graph, "keys", reel_u32(1)), REEL_INVALID, "is a grid");
    CHECK_FAILS(reel_graph_set_grid(graph, "key", 1, 1, 1), REEL_NOT_FOUND, "no grid named", "\"keys\"");
    CHECK_OK(reel_graph_launch(c.f.stream, graph));
    CHECK_EQUAL(total(c), 4);
    fixture_close(c.f);
}

TEST(a_captured_grid_needs_a_name_and_a_block) {
    struct counting c = open_counting();
    CHECK_FAILS(count_blocks(c, NULL, 1), REEL_INVALID, "the grid's name is NULL");
    begin_ops(c.f, REPLAYED);
    CHECK_FAILS(count_blocks(c, "keys", 0), REEL_INVALID, "the grid \"keys\" has no blocks");
    CHECK_STATUS(reel_capture_end(c.f.stream, NULL), REEL_INVALID);
    fixture_close(c.f);
}
