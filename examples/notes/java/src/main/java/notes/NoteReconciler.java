package notes;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfigurationBuilder;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.Workflow;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Dependent;
import java.net.HttpURLConnection;
import java.util.Collections;
import java.util.Map;

/** The notes controller, on the Java Operator SDK. */
@ControllerConfiguration(name = "notes", finalizerName = "example.com/board")
@Workflow(dependents = @Dependent(type = Child.class))
public final class NoteReconciler implements Reconciler<Note>, Cleaner<Note> {
  @Override
  public UpdateControl<Note> reconcile(Note note, Context<Note> context) {
    setLine(context.getClient(), note, note.getSpec().text());
    // The status is applied, so this has only what the controller means to own.
    var applied = new Note();
    applied.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(note.getMetadata().getNamespace())
            .withName(note.getMetadata().getName())
            .build());
    applied.setStatus(new Note.Status(note.getMetadata().getGeneration()));
    return UpdateControl.patchStatus(applied);
  }

  @Override
  public DeleteControl cleanup(Note note, Context<Note> context) {
    try {
      setLine(context.getClient(), note, null);
    } catch (KubernetesClientException error) {
      if (error.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
        throw error;
      }
    }
    return DeleteControl.defaultDelete();
  }

  /** Writes the note's line on the board, or removes it if the text is null. */
  private static void setLine(KubernetesClient client, Note note, String text) {
    var line = Map.of("data", Collections.singletonMap(note.getMetadata().getName(), text));
    client
        .configMaps()
        .inNamespace(note.getMetadata().getNamespace())
        .withName("board")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            client.getKubernetesSerialization().asJson(line));
  }

  public static void main(String[] arguments) throws InterruptedException {
    var election =
        LeaderElectionConfigurationBuilder.aLeaderElectionConfiguration("notes")
            .withLeaseNamespace("default")
            .build();
    var operator =
        new Operator(
            settings ->
                settings
                    .withLeaderElectionConfiguration(election)
                    .withStopOnInformerErrorDuringStartup(false));
    operator.register(new NoteReconciler());
    operator.start();
    Thread.currentThread().join();
  }
}
