package main

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestARefusedWriteIsTriedAgain(t *testing.T) {
	serve(t, "../manifests.yaml")
	addFault(t, "status code=500 verb=patch name=board count=2")

	manager, err := newManager(ctrl.GetConfigOrDie())
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- manager.Start(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})

	note := &Note{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"},
		Spec:       NoteSpec{Text: "hello"},
	}
	if err := manager.GetClient().Create(t.Context(), note); err != nil {
		t.Fatal(err)
	}
	isPublished := func(ctx context.Context) (bool, error) {
		board, key := &corev1.ConfigMap{}, client.ObjectKey{Namespace: "default", Name: "board"}
		err := manager.GetAPIReader().Get(ctx, key, board)
		return board.Data["a"] == "hello", err
	}
	err = wait.PollUntilContextTimeout(t.Context(), time.Second/10, time.Minute, true, isPublished)
	if err != nil {
		t.Fatal("the note never reached the board:", err)
	}
}
