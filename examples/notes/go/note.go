package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Note is the custom resource that ../manifests.yaml defines.
type Note struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NoteSpec   `json:"spec"`
	Status NoteStatus `json:"status,omitzero"`
}

type NoteSpec struct {
	Text string `json:"text"`
}

type NoteStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

type NoteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Note `json:"items"`
}

func (note *Note) DeepCopy() *Note {
	copied := *note
	note.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

func (note *Note) DeepCopyObject() runtime.Object {
	return note.DeepCopy()
}

func (list *NoteList) DeepCopyObject() runtime.Object {
	copied := &NoteList{TypeMeta: list.TypeMeta, ListMeta: *list.ListMeta.DeepCopy()}
	for i := range list.Items {
		copied.Items = append(copied.Items, *list.Items[i].DeepCopy())
	}
	return copied
}

func addNotes(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Note{}, &NoteList{})
	metav1.AddToGroupVersion(scheme, version)
}
