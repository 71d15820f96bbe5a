package notes;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** The custom resource that manifests.yaml defines. */
@Group("example.com")
@Version("v1")
public final class Note extends CustomResource<Note.Spec, Note.Status> implements Namespaced {
  private static final long serialVersionUID = 1;

  public record Spec(String text) {}

  public record Status(Long observedGeneration) {}
}
