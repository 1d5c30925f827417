/* A kernel's failed assert loses the device instead of ending the process. Like C's, it may be included again. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : ::__reel::__fail(#__VA_ARGS__, __FILE__, __LINE__))
#endif
