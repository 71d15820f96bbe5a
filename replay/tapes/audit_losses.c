/* What an audit log could not tell. */
#include "replay/tapes/importer.h"
