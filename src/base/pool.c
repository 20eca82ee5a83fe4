#include "tarn/base.h"

#include <pthread.h>
#include <stdlib.h>

struct Pool {
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    Job *first, **tail;
    PoolUse use;
    bool stopping;
    size_t thread_count;
    pthread_t threads[];
};

static void *work(void *argument)
{
    Pool *pool = argument;

    pthread_mutex_lock(&pool->mutex);
    while (pool->first != NULL || !pool->stopping) {
        Job *job = pool->first;

        if (job == NULL) {
            pthread_cond_wait(&pool->wake, &pool->mutex);
            continue;
        }
        pool->first = job->next;
        if (pool->first == NULL)
            pool->tail = &pool->first;
        pool->use.waiting--;
        pool->use.running++;
        pthread_mutex_unlock(&pool->mutex);
        job->run(job);
        pthread_mutex_lock(&pool->mutex);
        pool->use.running--;
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

Pool *pool_start(size_t thread_count)
{
    Pool *pool = memory_alloc(sizeof(Pool) + thread_count * sizeof(pthread_t));

    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pool->tail = &pool->first;
    pool->thread_count = thread_count;
    for (size_t i = 0; i < thread_count; i++)
        thread_start(&pool->threads[i], work, pool);
    return pool;
}

void pool_submit(Pool *pool, Job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&pool->mutex);
    *pool->tail = job;
    pool->tail = &job->next;
    pool->use.waiting++;
    /* Under the mutex, since the pool may be freed as soon as the job has run. */
    pthread_cond_signal(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
}

PoolUse pool_use(Pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    PoolUse use = pool->use;

    pthread_mutex_unlock(&pool->mutex);
    return use;
}

void pool_stop(Pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
