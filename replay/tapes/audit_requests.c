/* What a request does to an object, for when its answer is not logged. */
#include "replay/tapes/importer.h"
