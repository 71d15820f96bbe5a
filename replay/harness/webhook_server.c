#include "replay/harness/webhook_server.h"

#include "common/os/file.h"
#include "common/os/outfile.h"

#include <unistd.h>

/* Readers of PEM pass over what comes before its first block. */
#define MARK "# Issued by kubetape, for one run.\n"

static bool is_ours(UNUSED const char *path, struct text head)
{
    return text_starts(head, MARK);
}

static const struct outfile_kind pem_file = {"a certificate of kubetape's", 0600, is_ours};

void webhook_server_free(struct webhook_server *self)
{
    tls_issued_free(&self->issued);
    if (self->port)
        close(self->port_holder);
}

bool webhook_server_is_needed(struct fakeapi *api)
{
    SCOPED(string_list_free) string_list hosts = {0};
    webhooks_list_hosts(api, &hosts);
    return hosts.count;
}

bool webhook_server_certify(struct webhook_server *self, struct fakeapi *api, struct dialer *dialer,
                            const char *folder, struct error *error)
{
    if (!self->issued.key.size) {
        SCOPED(string_list_free) string_list hosts = {0};
        webhooks_list_hosts(api, &hosts);
        if (!tls_issue(&hosts, &self->issued, error))
            return false;
        dialer_trust(dialer, buffer_text(&self->issued.authority));
    }
    const struct {
        const char *name;
        const struct buffer *pem;
    } files[] = {{"ca.crt", &self->issued.authority},
                 {"tls.key", &self->issued.key},
                 {"tls.crt", &self->issued.certificate}};
    if (!folder_create(folder, error))
        return false;
    ARRAY_EACH (file, files) {
        AUTO_FREE char *path = string_format("%s/%s", folder, file->name);
        if (!outfile_check(&pem_file, path, error))
            return false;
    }
    ARRAY_EACH (file, files) {
        AUTO_FREE char *path = string_format("%s/%s", folder, file->name);
        AUTO_FREE char *marked = string_format(MARK "%s", file->pem->data);
        if (!outfile_write(&pem_file, path, text_of(marked), error))
            return false;
    }
    return true;
}

bool webhook_server_choose_port(struct webhook_server *self, struct dialer *dialer,
                                struct error *error)
{
    if (!self->port)
        self->port = tcp_reserve_port(&self->port_holder, error);
    dialer_use_port(dialer, self->port);
    return self->port;
}
