// Preloaded into PostgreSQL, this adds the microseconds in OFFSET_FILE to the time of day.
//
// libfaketime gives the true time to a signal handler that interrupts a wait. PostgreSQL judges
// its timeouts in just such a handler, so they would fire at once or never.

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *offset;

// Another library's constructor may ask the time first.
__attribute__((constructor)) static void prepare(void) {
    if (offset) return;
    int file = open(OFFSET_FILE, O_RDONLY);
    offset = mmap(NULL, sizeof *offset, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    struct timespec truly;
    prepare();
    clock_gettime(CLOCK_REALTIME, &truly);
    int64_t micros = truly.tv_sec * 1000000LL + truly.tv_nsec / 1000 + *offset;
    *now = (struct timeval){micros / 1000000, micros % 1000000};
    return 0;
}

time_t time(time_t *result) {
    struct timeval now;
    gettimeofday(&now, NULL);
    if (result) *result = now.tv_sec;
    return now.tv_sec;
}
