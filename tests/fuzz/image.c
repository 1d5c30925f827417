/* Fuzzes the bounds check of cubins and fatbins. */
#include "image/image.h"
#include "base/heap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct binary_facts facts;
    enum image_kind kind = rl_image_kind(data, size);
    if (rl_image_check(data, size, &facts) != REEL_OK) return 0;
    if (kind != IMAGE_CUBIN && kind != IMAGE_FATBIN) abort();
    if (facts.chip_count == 0 || facts.chip_count > COUNT_OF(facts.chips)) abort();
    return 0;
}
