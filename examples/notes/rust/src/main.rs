//! The notes controller, on kube-rs. The library has no leader election.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, CustomResource, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{
        Controller,
        controller::Action,
        finalizer::{self, Event, finalizer},
        watcher,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, CustomResource, Debug, Deserialize, Serialize)]
#[kube(group = "example.com", version = "v1", kind = "Note", namespaced)]
#[kube(schema = "disabled")]
struct NoteSpec {
    text: String,
}

type Error = finalizer::Error<kube::Error>;

/// Writes the note's line on the board, or removes it.
async fn set_line(maps: &Api<ConfigMap>, note: &Note, text: Option<&str>) -> kube::Result<()> {
    let line = Patch::Merge(json!({"data": {note.name_any(): text}}));
    maps.patch("board", &PatchParams::default(), &line).await?;
    Ok(())
}

async fn publish(notes: &Api<Note>, maps: &Api<ConfigMap>, note: &Note) -> kube::Result<Action> {
    let name = format!("note-{}", note.name_any());
    let child = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "ownerReferences": [note.controller_owner_ref(&())]},
        "data": {"text": note.spec.text},
    });
    let ours = PatchParams::apply("notes").force();
    maps.patch(&name, &ours, &Patch::Apply(child)).await?;
    set_line(maps, note, Some(&note.spec.text)).await?;
    let status = Patch::Merge(json!({"status": {"observedGeneration": note.meta().generation}}));
    notes
        .patch_status(&note.name_any(), &PatchParams::default(), &status)
        .await?;
    // After a 410 the watcher lists again, but `owns` hears nothing of a child that has gone.
    Ok(Action::requeue(Duration::from_secs(5)))
}

async fn withdraw(maps: &Api<ConfigMap>, note: &Note) -> kube::Result<Action> {
    match set_line(maps, note, None).await {
        Err(kube::Error::Api(status)) if status.is_not_found() => {}
        result => result?,
    }
    Ok(Action::await_change())
}

async fn reconcile(note: Arc<Note>, client: Arc<Client>) -> Result<Action, Error> {
    let namespace = note.namespace().unwrap_or_default();
    let notes = Api::namespaced(Client::clone(&client), &namespace);
    let maps = Api::namespaced(Client::clone(&client), &namespace);
    finalizer(&notes, "example.com/board", note, |event| async {
        match event {
            Event::Apply(note) => publish(&notes, &maps, &note).await,
            Event::Cleanup(note) => withdraw(&maps, &note).await,
        }
    })
    .await
}

fn retry(_: Arc<Note>, _: &Error, _: Arc<Client>) -> Action {
    Action::requeue(Duration::from_secs(1))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> kube::Result<()> {
    let client = Client::try_default().await?;
    let everything = watcher::Config::default;
    Controller::new(Api::<Note>::all(client.clone()), everything())
        .owns(Api::<ConfigMap>::all(client.clone()), everything())
        .run(reconcile, retry, Arc::new(client))
        .for_each(|result| async {
            if let Err(error) = result {
                eprintln!("{error:?}");
            }
        })
        .await;
    Ok(())
}
