package main

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "example.com/board"

type reconciler struct {
	client.Client
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	note := &Note{}
	if err := r.Get(ctx, request.NamespacedName, note); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if note.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.publish(ctx, note)
	}
	return ctrl.Result{}, r.withdraw(ctx, note)
}

func (r reconciler) publish(ctx context.Context, note *Note) error {
	if controllerutil.AddFinalizer(note, finalizer) {
		if err := r.Update(ctx, note); err != nil {
			return err
		}
	}
	child := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: note.Namespace, Name: "note-" + note.Name},
	}
	_, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		child.Data = map[string]string{"text": note.Spec.Text}
		return ctrl.SetControllerReference(note, child, r.Scheme())
	})
	if err != nil {
		return err
	}
	if err := r.setLine(ctx, note, &note.Spec.Text); err != nil {
		return err
	}
	if note.Status.ObservedGeneration == note.Generation {
		return nil
	}
	note.Status.ObservedGeneration = note.Generation
	return r.Status().Update(ctx, note)
}

func (r reconciler) withdraw(ctx context.Context, note *Note) error {
	if !controllerutil.RemoveFinalizer(note, finalizer) {
		return nil
	}
	if err := r.setLine(ctx, note, nil); client.IgnoreNotFound(err) != nil {
		return err
	}
	return client.IgnoreNotFound(r.Update(ctx, note))
}

// setLine writes the note's line on the board, or removes it if text is nil.
func (r reconciler) setLine(ctx context.Context, note *Note, text *string) error {
	patch, err := json.Marshal(map[string]any{"data": map[string]*string{note.Name: text}})
	if err != nil {
		return err
	}
	board := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: note.Namespace, Name: "board"},
	}
	return r.Patch(ctx, board, client.RawPatch(types.MergePatchType, patch))
}
