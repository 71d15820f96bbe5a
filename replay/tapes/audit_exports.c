/* Finds audit events in what EKS, GKE and AKS export. */
#include "replay/tapes/importer.h"
