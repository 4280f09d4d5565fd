// The Go peers, one to a subcommand. Each mirrors the Gyre program of the same name.
package main

import (
	"log"
	"os"
	"runtime"
	"strconv"
)

var commands = map[string]func(){
	"yield":              func() { yield(count()) },
	"spawn":              func() { spawn(count()) },
	"echo":               echo,
	"channel":            func() { channel(count()) },
	"million":            func() { million(count()) },
	"executor":           func() { executor(count()) },
	"pipeline-unordered": func() { pipeline(count(), false) },
	"pipeline-ordered":   func() { pipeline(count(), true) },
	"process":            func() { process(count()) },
	"process-output":     func() { processOutput(count()) },
	"lookup":             lookup,
	"client":             func() { client(argument()) },
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func expect(holds bool, what string) {
	if !holds {
		log.Fatal("expected: ", what)
	}
}

func argument() string {
	if len(os.Args) != 3 {
		log.Fatalf("%s takes one argument", os.Args[1])
	}
	return os.Args[2]
}

func count() int {
	number, err := strconv.Atoi(argument())
	check(err)
	return number
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		log.Fatal("usage: peer COMMAND [ARGUMENT]")
	}
	runtime.GOMAXPROCS(1)
	commands[os.Args[1]]()
}
