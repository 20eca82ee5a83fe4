/* Waiting for the committer's answer. */
#include "tarn/commit/await.h"

#include "tarn/base/thread.h"

typedef struct {
    union {
        CommitSubmission commit;
        KeyLookup lookup;
    };
    pthread_mutex_t mutex;
    pthread_cond_t answered;
    bool is_answered;
} AwaitedAnswer;

static void signal_answer(AwaitedAnswer *awaited)
{
    pthread_mutex_lock(&awaited->mutex);
    awaited->is_answered = true;
    pthread_cond_signal(&awaited->answered);
    pthread_mutex_unlock(&awaited->mutex);
}

static void on_decided(WorkItem *item)
{
    signal_answer(CONTAINER_OF(item, AwaitedAnswer, commit.done));
}

static void on_fenced(WorkItem *item)
{
    signal_answer(CONTAINER_OF(item, AwaitedAnswer, lookup.done));
}

static void wait_for(AwaitedAnswer *awaited)
{
    pthread_mutex_lock(&awaited->mutex);
    while (!awaited->is_answered)
        pthread_cond_wait(&awaited->answered, &awaited->mutex);
    pthread_mutex_unlock(&awaited->mutex);
    pthread_cond_destroy(&awaited->answered);
    pthread_mutex_destroy(&awaited->mutex);
}

void committer_await_commit(Committer *committer, CommitSubmission *submission)
{
    AwaitedAnswer awaited = {
        .commit = *submission, .mutex = PTHREAD_MUTEX_INITIALIZER, .answered = PTHREAD_COND_INITIALIZER};

    awaited.commit.done.run = on_decided;
    committer_submit(committer, &awaited.commit);
    wait_for(&awaited);
    *submission = awaited.commit;
}

void committer_await_fence(Committer *committer, KeyLookup *lookup)
{
    AwaitedAnswer awaited = {
        .lookup = *lookup, .mutex = PTHREAD_MUTEX_INITIALIZER, .answered = PTHREAD_COND_INITIALIZER};

    awaited.lookup.done.run = on_fenced;
    committer_fence_key(committer, &awaited.lookup);
    wait_for(&awaited);
    *lookup = awaited.lookup;
}
