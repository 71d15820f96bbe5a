/* How far a simulated pod has come, by its age. Its annotations may say when it turns unready,
 * succeeds or fails. Without them a Job's pod succeeds within three seconds, and any other runs on.
 */
#pragma once

#include "common/base/times.h"
#include "common/json/tree.h"
#include "fakeapi/store/object.h"

enum course {
    COURSE_READY,
    COURSE_UNREADY,
    COURSE_SUCCEEDED,
    COURSE_FAILED,
    COURSE_OVERDUE,  /* past its activeDeadlineSeconds */
    COURSE_MISSPELT, /* an annotation has no duration */
};

/* `now` is since 1970. */
enum course course_of(const struct object *pod, nanoseconds now);

/* False only if it is ready for good. */
bool course_depends_on_time(const struct object *pod);

static inline bool course_runs(enum course course)
{
    return course <= COURSE_UNREADY;
}

static inline bool course_has_failed(enum course course)
{
    return course >= COURSE_FAILED;
}

/* Gives the pod's status a reason and a message, if that course has them. */
void course_explain(enum course course, tree *pod);
