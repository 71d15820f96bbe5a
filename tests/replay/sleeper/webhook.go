package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// serveWebhook takes "PORT,FOLDER". It starts late, and sleeps for as long as an object's
// annotation "nap" says. It refuses one that is called "bad", and gives others the label "seen".
func serveWebhook(where string) {
	port, folder, _ := strings.Cut(where, ",")
	handle := func(out http.ResponseWriter, in *http.Request) {
		var review struct {
			Request struct {
				UID, Name string
				Object    struct {
					Metadata struct{ Annotations struct{ Nap string } }
				}
			}
		}
		check(json.NewDecoder(in.Body).Decode(&review))
		nap, _ := time.ParseDuration(review.Request.Object.Metadata.Annotations.Nap)
		time.Sleep(nap)
		// An answer that came too late has nobody to go to.
		_ = json.NewEncoder(out).Encode(map[string]any{
			"apiVersion": "admission.k8s.io/v1",
			"kind":       "AdmissionReview",
			"response": map[string]any{
				"uid":       review.Request.UID,
				"allowed":   review.Request.Name != "bad",
				"patchType": "JSONPatch",
				"patch":     []byte(`[{"op":"add","path":"/metadata/labels","value":{"seen":"yes"}}]`),
			},
		})
	}
	go func() {
		time.Sleep(40 * time.Second)
		check(http.ListenAndServeTLS("127.0.0.1:"+port, folder+"/tls.crt", folder+"/tls.key", http.HandlerFunc(handle)))
	}()
}
