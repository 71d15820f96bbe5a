package main

import (
	"bufio"
	"os"
	"os/exec"
	"testing"
)

// serve runs a fake apiserver for one test, and points $KUBECONFIG at it.
func serve(t *testing.T, manifests string) {
	// kubetape runs this once it is ready, and serves until cat's input ends.
	const script = `echo "$KUBECONFIG"; exec cat`
	server := exec.Command("kubetape", "serve", "--load", manifests, "--", "sh", "-c", script)
	server.Stderr = os.Stderr
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		if err := server.Wait(); err != nil {
			t.Error("kubetape failed, or a fault never fired:", err)
		}
	})
	lines := bufio.NewScanner(output)
	if !lines.Scan() {
		t.Fatal("kubetape did not start")
	}
	t.Setenv("KUBECONFIG", lines.Text())
}

// addFault returns once the fault is in force.
func addFault(t *testing.T, fault string) {
	if said, err := exec.Command("kubetape", "fault", "add", fault).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}
