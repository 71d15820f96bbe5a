package notes;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.CRUDKubernetesDependentResource;

/** The ConfigMap that a note owns. The SDK adds the owner reference, and watches it. */
public final class Child extends CRUDKubernetesDependentResource<ConfigMap, Note> {
  @Override
  protected ConfigMap desired(Note note, Context<Note> context) {
    return new ConfigMapBuilder()
        .withNewMetadata()
        .withNamespace(note.getMetadata().getNamespace())
        .withName("note-" + note.getMetadata().getName())
        .endMetadata()
        .addToData("text", note.getSpec().text())
        .build();
  }
}
