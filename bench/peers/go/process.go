package main

import (
	"os"
	"os/exec"
)

func process(total int) {
	meter := startMeter()
	ended := 0
	for ; ended < total; ended++ {
		command := exec.Command("/bin/true")
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
		check(command.Run())
	}
	meter.report(ended, nil)
}
