// Sleeper is the subject of the clock's tests. It watches ConfigMaps, and then does what its
// arguments say, in order. It exits with 7 if more time was skipped during an action than that
// action slept for.
package main

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const configMaps = "/api/v1/namespaces/default/configmaps"

var client = http.Client{Transport: &http.Transport{
	TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
	ForceAttemptHTTP2: true,
	HTTP2:             &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: time.Second * 15},
}}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func fail(format string, values ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", values...)
	os.Exit(7)
}

func setting(name string) string {
	kubeconfig := must(os.ReadFile(os.Getenv("KUBECONFIG")))
	return string(regexp.MustCompile(name + `: "(.*)"`).FindSubmatch(kubeconfig)[1])
}

func request(method, path, body string) io.ReadCloser {
	asked := must(http.NewRequest(method, setting("server")+path, strings.NewReader(body)))
	asked.Header.Set("Authorization", "Bearer "+setting("token"))
	asked.Header.Set("Content-Type", "application/json")
	answer := must(client.Do(asked))
	if answer.StatusCode >= 300 {
		fail("%s %s: %s", method, path, answer.Status)
	}
	return answer.Body
}

// realTime asks the kernel, which knows of no skipping.
func realTime() time.Time {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, 0, uintptr(unsafe.Pointer(&now)), 0)
	return time.Unix(now.Unix())
}

// skipped gives bounds on how far the clock is ahead.
func skipped() (least, most time.Duration) {
	before, now, after := realTime(), time.Now(), realTime()
	return now.Sub(after), now.Sub(before)
}

// create also makes sure that the server has the same time.
func create(name string) {
	before := time.Now().Truncate(time.Second)
	var made struct {
		Metadata struct{ CreationTimestamp time.Time }
	}
	body := fmt.Sprintf(`{"metadata":{"name":%q},"data":{"a":%q}}`, name, strings.Repeat("x", 900_000))
	check(json.NewDecoder(request("POST", configMaps, body)).Decode(&made))
	if stamp := made.Metadata.CreationTimestamp; stamp.Before(before) || stamp.After(time.Now()) {
		fail("the server's time is %v, and ours %v", stamp, time.Now())
	}
}

// ask tries until it can connect, and reads the answer.
func ask(address string) {
	for {
		if connection, err := net.Dial("tcp", address); err == nil {
			must(io.ReadAll(connection))
			check(connection.Close())
			return
		}
		fmt.Println("refused")
		time.Sleep(10 * time.Millisecond)
	}
}

// serve answers each connection with 8 MB.
func serve(address string) {
	listener := must(net.Listen("tcp", address))
	go func() {
		for {
			connection := must(listener.Accept())
			must(connection.Write(make([]byte, 8<<20)))
			check(connection.Close())
		}
	}()
}

// query sends a datagram, and waits for one.
func query(address string) {
	connection := must(net.ListenPacket("udp", "127.0.0.1:0"))
	must(connection.WriteTo([]byte("?"), must(net.ResolveUDPAddr("udp", address))))
	_, _, err := connection.ReadFrom(make([]byte, 1))
	check(err)
}

var actions = map[string]func(string){
	"sleep":  func(span string) { time.Sleep(must(time.ParseDuration(span))) },
	"create": create,
	"ask":    ask,
	"serve":  serve,
	"read":   func(path string) { must(os.ReadFile(path)) },
	"run":    func(line string) { check(exec.Command("sh", "-c", line).Run()) },
	"query":  query,
	"admit":  serveWebhook,
	// As a resolver does, to sort addresses.
	"probe": func(address string) { check(must(net.Dial("udp", address)).Close()) },
	"touch": func(address string) {
		check(must(net.Dial("tcp", address)).Close())
		if ahead, _ := skipped(); ahead > time.Second {
			fail("we are %v ahead of the database", ahead)
		}
	},
	"misexec": func(string) {
		fmt.Println(syscall.Exec("/proc/self/exe", []string{strings.Repeat("x", 200_000)}, nil))
	},
	"deaf": func(string) { signal.Ignore(syscall.SIGURG) },
	"list": func(string) {
		for range 20 {
			must(io.Copy(io.Discard, request("GET", configMaps, "")))
		}
	},
	"compute": func(string) {
		var sum [32]byte
		for range 3_000_000 {
			sum = sha256.Sum256(sum[:])
		}
	},
}

func main() {
	events := request("GET", configMaps+"?watch=1&timeoutSeconds=1000000", "")
	go func() {
		_, err := io.Copy(io.Discard, events)
		fail("the watch has ended: %v", err)
	}()
	for _, argument := range os.Args[1:] {
		name, value, _ := strings.Cut(argument, "=")
		allowed, _ := time.ParseDuration(value)
		_, before := skipped()
		actions[strings.TrimPrefix(name, "idly-")](value)
		after, _ := skipped()
		if after-before > allowed+5*time.Millisecond && !strings.HasPrefix(name, "idly-") {
			fail("%v was skipped during %s", after-before, argument)
		}
	}
	select {}
}
