/* Keeps a catalog of each loaded object for each target, and looks a module up in them and in the caller's images. */
#include "image/search.h"

#include "image/catalog.h"
#include "image/unpack.h"

#include <pthread.h>

#define NOT_FOUND                                                                                                      \
    ((struct obstacle){"no PTX for it was found: it was built without, or its module was loaded at run time",          \
                       EMBED_PTX "; or give the image that was loaded in reel_import_options.images"})
#define AMBIGUOUS                                                                                                      \
    ((struct obstacle){                                                                                                \
        "two different images have the same kernels as its module, and either may be the one that runs",               \
        "load only one build of its source file, or give a kernel in one of them another name"})
#define UNLISTED                                                                                                       \
    ((struct obstacle){"it may belong to a library whose file has been replaced or cannot be read",                    \
                       "keep the library's file in place while the program runs, and load it by an absolute path"})

struct indexed_object {
    const void *identity; /* its segments */
    struct object_contents contents;
    ARRAY(struct catalog) catalogs;
};

/* Nothing that holds this lock enters the dynamic loader or calls the caller, since a library's constructor may search.
 * The index points into the objects, so only a thread that holds them loaded may follow those pointers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    ARRAY(struct indexed_object) objects;
    struct load_counts counts; /* `loads` is 0 unless every object is there */
} known;

struct ptx_search {
    struct wanted_module *module;
    struct catalog given;
    struct loaded_objects held;
    bool has_symbol;            /* in some PTX */
    struct obstacle if_missing; /* says more than NOT_FOUND */
    const char *const *symbols;
    size_t symbol_count;
    uint64_t kernels;                      /* the sum of their hashes */
    ARRAY(struct embedded_fatbin) matches; /* the images with the same sum */
    struct embedded_fatbin namesake;       /* an image that has the symbol, whatever else it has */
    struct obstacle doubt;                 /* why there may be more matches */
};

uint64_t rl_library_unloads(void) {
    return rl_load_counts().unloads;
}

static uint64_t hash_of(const char *symbol) {
    return rl_kernel_hash((struct bytes){symbol, strlen(symbol)});
}

static void forget_objects(void) {
    for (size_t i = 0; i < known.objects.count; i++) {
        struct indexed_object *object = &known.objects.items[i];
        for (size_t j = 0; j < object->catalogs.count; j++) rl_catalog_free(&object->catalogs.items[j]);
        free(object->catalogs.items);
        free(object->contents.fatbins.items);
    }
    known.objects.count = 0;
    known.counts = (struct load_counts){0};
}

static reel_status index_object(const struct loaded_object *object, struct indexed_object **out) {
    for (size_t i = 0; i < known.objects.count; i++) {
        *out = &known.objects.items[i];
        if ((*out)->identity == object->segments) return REEL_OK;
    }
    struct indexed_object added = {.identity = object->segments};
    reel_status status = rl_object_read(object, &added.contents);
    if (status == REEL_OK) status = PUSH(known.objects, added);
    if (status != REEL_OK) free(added.contents.fatbins.items);
    TRY(status);
    *out = &known.objects.items[known.objects.count - 1];
    return REEL_OK;
}

static struct catalog *find_catalog(const struct indexed_object *object, struct code_target target) {
    for (size_t i = 0; i < object->catalogs.count; i++) {
        struct catalog *catalog = &object->catalogs.items[i];
        if (catalog->target.ptx_chip == target.ptx_chip && catalog->target.binary_chip == target.binary_chip)
            return catalog;
    }
    return NULL;
}

static reel_status make_catalog(struct indexed_object *object, struct code_target target, struct catalog **out) {
    *out = find_catalog(object, target);
    if (*out) return REEL_OK;
    struct catalog added = {.target = target};
    reel_status status = REEL_OK;
    for (size_t i = 0; status == REEL_OK && i < object->contents.fatbins.count; i++)
        status = rl_catalog_add(&added, object->contents.fatbins.items[i]);
    if (status == REEL_OK) status = PUSH(object->catalogs, added);
    if (status != REEL_OK) rl_catalog_free(&added);
    TRY(status);
    *out = &object->catalogs.items[object->catalogs.count - 1];
    return REEL_OK;
}

static void look_for_symbol(struct ptx_search *search, const struct catalog *catalog) {
    search->has_symbol |= rl_map_find(&catalog->names, hash_of(search->module->symbol)) != NULL;
    if (!search->if_missing.cause) search->if_missing = catalog->unreadable_ptx;
}

/* Answers from the index alone, if that is up to date. */
static bool look_in_index(struct ptx_search *search) {
    struct load_counts now = rl_load_counts();
    pthread_mutex_lock(&lock);
    bool is_complete = known.counts.loads == now.loads && known.counts.unloads == now.unloads;
    for (size_t i = 0; is_complete && i < known.objects.count; i++) {
        const struct catalog *catalog = find_catalog(&known.objects.items[i], search->module->target);
        if (catalog) look_for_symbol(search, catalog);
        is_complete = catalog != NULL;
    }
    pthread_mutex_unlock(&lock);
    return is_complete;
}

static reel_status collect_matches(struct ptx_search *search, const struct catalog *catalog) {
    const struct map_entry *namesake = rl_map_find(&catalog->names, hash_of(search->module->symbol));
    if (namesake) search->namesake = catalog->items.items[namesake->value].source;
    for (size_t i = 0; i < catalog->items.count; i++) {
        const struct catalog_item *item = &catalog->items.items[i];
        if (item->state == ITEM_UNREADABLE) search->doubt = item->unreadable;
        if (item->state == ITEM_LISTED && item->kernels == search->kernels) TRY(PUSH(search->matches, item->source));
    }
    return REEL_OK;
}

/* The cubins of a library like cuBLAS take seconds to unpack, so they are read only if it has the symbol somewhere. */
static reel_status match_object(struct ptx_search *search, const struct loaded_object *object,
                                const struct object_contents *contents, struct catalog *catalog) {
    const char *symbol = search->module->symbol;
    if (!catalog->items.count && !contents->is_unlisted) return REEL_OK;
    if (!rl_map_find(&catalog->names, hash_of(symbol)) && !rl_object_may_register(object, contents, symbol))
        return REEL_OK;
    if (contents->is_unlisted) search->doubt = UNLISTED;
    TRY(rl_catalog_read_cubins(catalog));
    return collect_matches(search, catalog);
}

enum search_pass { PASS_SYMBOL, PASS_MATCHES };

static reel_status visit_objects(struct ptx_search *search, enum search_pass pass) {
    /* After an unload, another library may lie at the same address. */
    if (known.counts.unloads != search->held.counts.unloads) forget_objects();
    known.counts.unloads = search->held.counts.unloads;
    for (size_t i = 0; i < search->held.list.count; i++) {
        const struct loaded_object *object = &search->held.list.items[i];
        struct indexed_object *indexed;
        struct catalog *catalog;
        if (!object->segments) continue;
        TRY(index_object(object, &indexed));
        TRY(make_catalog(indexed, search->module->target, &catalog));
        look_for_symbol(search, catalog);
        if (pass == PASS_MATCHES) TRY(match_object(search, object, &indexed->contents, catalog));
    }
    known.counts.loads = MAX(known.counts.loads, search->held.counts.loads);
    return REEL_OK;
}

static reel_status run_pass(struct ptx_search *search, enum search_pass pass) {
    pthread_mutex_lock(&lock);
    reel_status status = visit_objects(search, pass);
    pthread_mutex_unlock(&lock);
    return status;
}

static reel_status find_matches(struct ptx_search *search) {
    TRY(search->module->list_kernels(search->module, &search->symbols, &search->symbol_count));
    for (size_t i = 0; i < search->symbol_count; i++) search->kernels += hash_of(search->symbols[i]);
    TRY(run_pass(search, PASS_MATCHES));
    TRY(rl_catalog_read_cubins(&search->given));
    size_t embedded = search->matches.count;
    TRY(collect_matches(search, &search->given));
    if (search->module->needs_image && search->matches.count == embedded) search->matches.count = 0;
    return REEL_OK;
}

static reel_status find_in(struct embedded_fatbin source, struct code_target target, struct found_ptx *out) {
    if (!source.is_linked) return rl_image_find_ptx(source.image, target, out);
    *out = (struct found_ptx){.obstacle = RELOCATABLE_CODE};
    return REEL_OK;
}

static void decline(struct found_ptx *found, struct obstacle obstacle) {
    free(found->text);
    *found = (struct found_ptx){.obstacle = obstacle};
}

static bool same_program(const struct found_ptx *one, const struct found_ptx *other) {
    if (!one->text || !other->text) return !one->text && !other->text;
    return one->max_registers == other->max_registers && one->forbids_fusing == other->forbids_fusing &&
           strcmp(one->text, other->text) == 0;
}

static reel_status compare_matches(const struct ptx_search *search, struct found_ptx *out) {
    TRY(find_in(search->matches.items[0], search->module->target, out));
    for (size_t i = 1; i < search->matches.count; i++) {
        struct found_ptx other;
        TRY(find_in(search->matches.items[i], search->module->target, &other));
        bool is_same = same_program(out, &other);
        free(other.text);
        if (is_same) continue;
        decline(out, AMBIGUOUS);
        return REEL_OK;
    }
    if (out->text && search->doubt.cause) decline(out, search->doubt);
    return REEL_OK;
}

/* A part of a device link has only some of the module's kernels, but it can tell what the obstacle is. */
static reel_status explain_miss(const struct ptx_search *search, struct found_ptx *out) {
    if (search->namesake.image.size) TRY(find_in(search->namesake, search->module->target, out));
    if (out->obstacle.cause) return REEL_OK;
    if (search->doubt.cause) {
        decline(out, search->doubt);
    } else {
        decline(out, search->if_missing.cause ? search->if_missing : NOT_FOUND);
    }
    return REEL_OK;
}

static reel_status search_held(struct ptx_search *search, struct found_ptx *out) {
    rl_unpackers_load();
    TRY(rl_objects_hold(&search->held));
    TRY(run_pass(search, PASS_SYMBOL));
    if (search->has_symbol) TRY(find_matches(search));
    return search->matches.count ? compare_matches(search, out) : explain_miss(search, out);
}

static reel_status search_all(struct ptx_search *search, const struct image *images, size_t image_count,
                              struct found_ptx *out) {
    for (size_t i = 0; i < image_count; i++)
        TRY(rl_catalog_add(&search->given, (struct embedded_fatbin){images[i], false}));
    look_for_symbol(search, &search->given);
    if (look_in_index(search) && !search->has_symbol) return explain_miss(search, out);
    reel_status status = search_held(search, out);
    rl_objects_release(&search->held);
    return status;
}

reel_status rl_search_ptx(struct wanted_module *module, const struct image *images, size_t image_count,
                          struct found_ptx *out) {
    struct ptx_search search = {.module = module, .given = {.target = module->target}};
    *out = (struct found_ptx){0};
    reel_status status = search_all(&search, images, image_count, out);
    if (status != REEL_OK) decline(out, (struct obstacle){0});
    rl_catalog_free(&search.given);
    free(search.matches.items);
    return status;
}
