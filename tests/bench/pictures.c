/* Compares plans by their pictures. */
#include "pictures.h"

#include "catalog.h"
#include "stage.h"

#include <stdlib.h>
#include <string.h>

/* The picture without its labels, which name the slices. What is left are the lanes, the edges and which are early. */
static char *picture_of(struct stage *stage) {
    static const char opening[] = "label=\"";
    char *picture;
    must(reel_graph_dot(as_graph(stage).graph, &picture));
    defer(free, picture);
    char *to = picture;
    for (const char *from = picture; *from; from++)
        if (strncmp(from, opening, strlen(opening)) == 0)
            from = strchr(from + strlen(opening), '"');
        else
            *to++ = *from;
    *to = '\0';
    return picture;
}

static void compare_plans(void *user) {
    const struct entry *entry = user;
    struct stage *stage = stage_create(machine_open("cuda"), entry->build());
    const char *declared = picture_of(stage), *found = picture_of(with_auto(stage));
    size_t line = 0;
    if (!strstr(declared, " -> ")) fail("its picture has no edges");
    for (size_t i = 0; declared[i] == found[i]; i++) {
        if (!declared[i]) return;
        if (declared[i] == '\n') line = i + 1;
    }
    fail("the declarations give\n%.*s\nand reel_auto gives\n%.*s", (int)strcspn(declared + line, "\n"), declared + line,
         (int)strcspn(found + line, "\n"), found + line);
}

bool auto_plans_agree(void) {
    bool all_agree = true;
    for (const struct entry *entry = CATALOG; entry < CATALOG + CATALOG_COUNT; entry++)
        if (entry->build) all_agree &= attempt(entry->name, compare_plans, (void *)entry);
    return all_agree;
}
