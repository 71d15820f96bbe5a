"""The notes controller, on kopf. Start it with `kopf run --all-namespaces notes.py`."""

import threading
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes.client import ApiException, CoreV1Api

NOTES = "notes.example.com"
FINALIZER = "example.com/board"
# Timers run beside the other handlers, and must not put back a line that has been withdrawn.
BOARD_LOCK = threading.Lock()


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    settings.persistence.finalizer = FINALIZER
    # By default a failed handler waits a minute, and so does a deletion that meets a busy timer.
    settings.execution.default_backoff = 1
    settings.background.cancellation_polling = 1
    settings.peering.name = "notes"
    settings.peering.mandatory = True
    settings.peering.lifetime = 15  # how long a successor waits, as with controller-runtime


def set_line(note: kopf.Body, text: str | None) -> None:
    """Writes the note's line on the board, or removes it."""
    line = {"data": {note["metadata"]["name"]: text}}
    CoreV1Api().patch_namespaced_config_map("board", note["metadata"]["namespace"], line)


def write_child(note: kopf.Body) -> None:
    name = f"note-{note.meta.name}"
    child = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name},
        "data": {"text": note.spec["text"]},
    }
    kopf.append_owner_reference(child, owner=note)
    CoreV1Api().patch_namespaced_config_map(
        name,
        note["metadata"]["namespace"],
        child,
        field_manager="notes",
        force=True,
        _content_type="application/apply-patch+yaml",
    )


# The timer looks after the child, and makes up for the events and patches that kopf can lose.
@kopf.on.create(NOTES)
@kopf.on.update(NOTES)
@kopf.timer(NOTES, interval=3)
def publish(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
    generation = body.meta["generation"]
    with BOARD_LOCK:
        if body.meta.deletion_timestamp or FINALIZER not in body.meta.get("finalizers", []):
            return
        set_line(body, body.spec["text"])
    write_child(body)
    if body.status.get("observedGeneration") != generation:
        patch.status["observedGeneration"] = generation


@kopf.on.delete(NOTES)
def withdraw(body: kopf.Body, **_: Any) -> None:
    try:
        with BOARD_LOCK:
            set_line(body, None)
    except ApiException as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
