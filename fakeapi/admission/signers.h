/* The CertificateApproval and CertificateSigning plugins: each needs a permission on the signer. */
#pragma once

#include "fakeapi/admission/attributes.h"

bool signers_validate_approval(struct admission *admission);
bool signers_validate_signing(struct admission *admission);
