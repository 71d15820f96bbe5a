// Crowd is the load of tools/bench on HTTP/2. It uses Go's own transport, as client-go does.
//
// It opens watches that share a few connections, prints "ready", and waits for a line of input.
// Then its workers patch each pod once, on one more connection. It prints "done" when every watch
// has read every event, and keeps the connections until its input ends.
package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
)

var (
	pods      = flag.String("pods", "", "the URL of the pods")
	revision  = flag.String("revision", "", "where the watches start")
	accept    = flag.String("accept", "application/json", "the encoding of the watches")
	watches   = flag.Int("watches", 0, "how many watches there are")
	sharing   = flag.Int("sharing", 10, "how many of them share a connection")
	workers   = flag.Int("workers", 8, "how many patches are under way at a time")
	authority = []byte(os.Getenv("CROWD_AUTHORITY"))
	token     = os.Getenv("CROWD_TOKEN")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func send(client *http.Client, method, url, body string) io.ReadCloser {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	check(err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", *accept)
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := client.Do(request)
	check(err)
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		log.Fatalf("%s %s: %s %s", method, url, response.Proto, response.Status)
	}
	return response.Body
}

func drain(body io.ReadCloser) {
	_, err := io.Copy(io.Discard, body)
	check(err)
	check(body.Close())
}

// connect gives a client that has its one connection.
func connect() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	client := &http.Client{Transport: transport}
	drain(send(client, "GET", *pods+"?limit=1", ""))
	return client
}

func readEvent(stream *bufio.Reader) []byte {
	if !strings.Contains(*accept, "protobuf") {
		line, err := stream.ReadSlice('\n')
		check(err)
		return line
	}
	var size uint32
	check(binary.Read(stream, binary.BigEndian, &size))
	event := make([]byte, size)
	_, err := io.ReadFull(stream, event)
	check(err)
	return event
}

func watch(body io.Reader, count int) {
	stream := bufio.NewReaderSize(body, 1<<16)
	for range count {
		if event := readEvent(stream); !bytes.Contains(event[:min(20, len(event))], []byte("MODIFIED")) {
			log.Fatalf("a watch gave %q in place of a change", event)
		}
	}
}

func patch(client *http.Client, names <-chan string) {
	body := fmt.Sprintf(`{"metadata":{"labels":{"round":"%s"}}}`, *revision)
	for name := range names {
		drain(send(client, "PATCH", *pods+"/"+name, body))
	}
}

func main() {
	flag.Parse()
	var running sync.WaitGroup
	var client *http.Client
	for i := range *watches {
		if i%*sharing == 0 {
			client = connect()
		}
		body := send(client, "GET", *pods+"?watch=true&resourceVersion="+*revision, "")
		running.Go(func() { watch(body, flag.NArg()) })
	}
	writer, names := connect(), make(chan string, flag.NArg())
	for _, name := range flag.Args() {
		names <- name
	}
	close(names)

	fmt.Println("ready")
	input := bufio.NewScanner(os.Stdin)
	input.Scan()
	for range *workers {
		running.Go(func() { patch(writer, names) })
	}
	running.Wait()
	fmt.Println("done")
	input.Scan()
}
