/* Long labels and names in any script: whatever Reel writes stays valid UTF-8. The C library is the judge. */
#include "conformance/observe/watch.h"

#include <iconv.h>

enum { NAME_BYTES = 1024 };

static const char *const characters[] = {"\u0436", "\u65e5", "\U0001F39E"};

static void check_valid(const char *text) {
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    size_t left = strlen(text), room = 4 * left + 4;
    char *wide = allocate(room), *to = wide, *from = (char *)text;
    CHECK_THAT(iconv(converter, &from, &left, &to, &room) == 0, "byte %td is not UTF-8 in: %s", from - text, text);
    iconv_close(converter);
    free(wide);
}

/* Each `variant` below 12 has its own width of character and shift, so that a cut falls on every byte of one. */
static char *long_text(size_t variant, size_t size) {
    const char *character = characters[variant / 4];
    char *text = allocate(size), *end = text + variant % 4;
    memset(text, 'x', variant % 4);
    while (end + strlen(character) <= text + size) end = stpcpy(end, character);
    return text;
}

#define FOR_EACH_VARIANT(variant) for (size_t variant = 0; (variant) < 4 * COUNT_OF(characters); (variant)++)

static void check_message(reel_status status, size_t variant) {
    CHECK(status != REEL_OK);
    check_valid(reel_error());
    CHECK_CONTAINS(reel_error(), characters[variant / 4]);
}

TEST(messages_that_quote_a_long_label_are_valid_utf8) {
    struct fixture f = fixture_open();
    FOR_EACH_VARIANT(variant) {
        char *label = long_text(variant, NAME_BYTES);
        reel_buffer buffer = labelled_buffer(f, label, 4);
        reel_device device;
        reel_graph graph;
        check_message(reel_fill(f.stream, reel_slice(buffer, 8, 8), reel_u32(0)), variant);
        check_message(reel_device_open(&(reel_device_options){.spec = label}, &device), variant);
        begin_ops(f, REPLAYED);
        CHECK(reel_fill(f.stream, reel_slice(buffer, 8, 8), reel_u32(0)) != REEL_OK);
        check_message(reel_capture_end(f.stream, &graph), variant);
        free(label);
    }
    fixture_close(f);
}

TEST(a_message_that_is_too_long_ends_between_characters) {
    struct fixture f = fixture_open();
    FOR_EACH_VARIANT(variant) {
        char *path = long_text(variant, 20000);
        reel_module module;
        check_message(reel_module_open(f.device, path, NULL, &module), variant);
        CHECK(!strcmp(reel_error() + strlen(reel_error()) - 3, "...") && !strstr(reel_error(), "\uFFFD"));
        free(path);
    }
    fixture_close(f);
}

TEST(a_message_marks_bytes_that_are_not_utf8) {
    static const char *const paths[] = {"a\xE9z", "a\x80\x80z", "a\xC0\xAFz", "a\xED\xA0\x80z", "a\xF4\x90\x80\x80z"};
    struct fixture f = fixture_open();
    reel_module module;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        CHECK_FAILS(reel_module_open(f.device, paths[i], NULL, &module), REEL_NOT_FOUND, "\"a\uFFFDz\"");
    fixture_close(f);
}

TEST(traces_metrics_pictures_and_profiles_of_long_names_are_valid_utf8) {
    struct fixture f = fixture_open();
    FOR_EACH_VARIANT(variant) {
        char *name = long_text(variant, NAME_BYTES), *texts[4];
        reel_buffer buffer = labelled_buffer(f, name, 4);
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_fill(f.stream, buffer, reel_u32(1)));
        queue_span(f, name);
        reel_graph graph = end_capture(f);
        CHECK_OK(reel_set_label(graph.id, name));
        CHECK_OK(reel_set_label(f.stream.id, name));
        CHECK_OK(reel_trace_begin(f.device));
        launch_often(f, graph, 1);
        CHECK_OK(reel_trace_end(f.device, &texts[0]));
        CHECK_OK(reel_device_metrics(f.device, &texts[1]));
        CHECK_OK(reel_graph_dot(graph, &texts[2]));
        CHECK_OK(reel_graph_profile(f.stream, graph, &texts[3]));
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            check_valid(texts[i]);
            CHECK(strstr(texts[i], name) && !strstr(texts[i], "\uFFFD"));
            free(texts[i]);
        }
        free(name);
    }
    fixture_close(f);
}
