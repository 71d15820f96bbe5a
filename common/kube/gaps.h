/* The words in which a tape says what it lacks. The recorder and the proxy use the same. */
#pragma once

/* What a problem is about if it is no one resource's. */
#define WHOLE_CLUSTER "the cluster"

#define GAP_HISTORY_LOST "the server no longer had the history"
#define GAP_REFUSED "the server had refused it"
#define GAP_LATE "its first list came late"
#define GAP_NEW "the resource was new"
#define GAP_REMOVED "the resource was removed"
#define GAP_BEHIND_AT_STOP "it had not caught up when the recording stopped"
#define GAP_UNREACHED_AT_STOP "it was out of reach when the recording stopped"

/* The proxy's alone, as it lists again where the recorder resumes its watch. */
#define GAP_CUT_OFF "its watch was cut off"
#define GAP_BEHIND "its watch had fallen behind"
