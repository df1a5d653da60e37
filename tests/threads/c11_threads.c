/*
 * librdkafka uses C11's threads, which ThreadSanitizer does not know: it crashes in the first one.
 * These take their place with the POSIX calls that it does know. glibc lays both kinds out alike.
 */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <threads.h>

static int outcome(int result)
{
    if (result == ETIMEDOUT) {
        return thrd_timedout;
    }
    return result == 0 ? thrd_success : thrd_error;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are reserved */
int thrd_create(thrd_t *thread, thrd_start_t start, void *argument)
{
    return outcome(
        pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))start, argument));
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    int joined = pthread_join(thread, &returned);

    if (result != NULL) {
        *result = (int)(intptr_t)returned;
    }
    return outcome(joined);
}

int mtx_lock(mtx_t *mutex)
{
    return outcome(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return outcome(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return outcome(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, deadline));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
