// The Go peer: net/http, and a goroutine for each echo connection.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"time"
)

const greeting = "Hello, World!"

var (
	textType      = []string{"text/plain; charset=utf-8"}
	jsonType      = []string{"application/json"}
	greetingBytes = []byte(greeting)
)

type message struct {
	Message string `json:"message"`
}

func main() {
	web, echo := listen(), listen()
	server := &http.Server{Handler: routes()}
	go func() { log.Fatal(server.Serve(web)) }()
	go serveEcho(echo)
	fmt.Printf("ready http=%d echo=%d version=%s\n", port(web), port(echo), runtime.Version())
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
}

// Go uses the kernel's largest backlog and sets TCP_NODELAY by itself.
func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

func port(listener net.Listener) int {
	return listener.Addr().(*net.TCPAddr).Port
}

func routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /plaintext", func(w http.ResponseWriter, _ *http.Request) {
		send(w, textType, greetingBytes)
	})
	mux.HandleFunc("GET /json", func(w http.ResponseWriter, _ *http.Request) {
		body, err := json.Marshal(message{greeting})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		send(w, jsonType, body)
	})
	mux.HandleFunc("GET /wait", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		send(w, textType, greetingBytes)
	})
	mux.HandleFunc("GET /compute/{n}", func(w http.ResponseWriter, r *http.Request) {
		rounds, err := strconv.ParseInt(r.PathValue("n"), 10, 64)
		if err != nil {
			http.Error(w, "The path does not end in a number", http.StatusBadRequest)
			return
		}
		send(w, textType, strconv.AppendInt(nil, compute(rounds), 10))
	})
	return mux
}

// The server adds Date, and Content-Length for a body this short.
func send(w http.ResponseWriter, contentType []string, body []byte) {
	w.Header()["Content-Type"] = contentType
	_, _ = w.Write(body) // The server closes a connection whose write failed.
}

func compute(rounds int64) int64 {
	x := uint64(1)
	for range rounds {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return int64(x)
}

func serveEcho(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go echoBack(connection)
	}
}

// Not io.Copy, which would splice through a pipe and so hold two more descriptors.
func echoBack(connection net.Conn) {
	defer connection.Close()
	buffer := make([]byte, 4096)
	for {
		count, err := connection.Read(buffer)
		if err != nil {
			return
		}
		if _, err := connection.Write(buffer[:count]); err != nil {
			return
		}
	}
}
