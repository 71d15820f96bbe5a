/* The entries of an audit log that matter, each once and in order. */
#include "replay/tapes/importer.h"
