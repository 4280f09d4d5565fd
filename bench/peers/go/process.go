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

func processOutput(total int) {
	meter := startMeter()
	ended := 0
	for ; ended < total; ended++ {
		output, err := exec.Command("/usr/bin/seq", "160000").Output()
		check(err)
		expect(len(output) == 1008895, "all of the output")
	}
	meter.report(ended, nil)
}
