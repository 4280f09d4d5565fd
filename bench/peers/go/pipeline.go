package main

import (
	"runtime"
	"sync"
)

const (
	stages        = 3
	stageWorkers  = 4
	stageCapacity = 16
	yieldEvery    = 4
)

func stage(input <-chan int) <-chan int {
	output := make(chan int, stageCapacity)
	var group sync.WaitGroup
	group.Add(stageWorkers)
	for worker := 0; worker < stageWorkers; worker++ {
		go func() {
			defer group.Done()
			for item := range input {
				if item%yieldEvery == 0 {
					runtime.Gosched()
				}
				output <- item + 1
			}
		}()
	}
	go func() {
		group.Wait()
		close(output)
	}()
	return output
}

// pipeline restores the order, if asked to, only after the last stage.
func pipeline(total int, ordered bool) {
	meter := startMeter()
	source := make(chan int, stageCapacity)
	go func() {
		for item := 1; item <= total; item++ {
			source <- item
		}
		close(source)
	}()
	var output <-chan int = source
	for added := 0; added < stages; added++ {
		output = stage(output)
	}

	taken, sum := 0, 0
	early := map[int]bool{}
	for item := range output {
		if ordered && item != taken+1+stages {
			early[item] = true
			continue
		}
		taken, sum = taken+1, sum+item
		for next := item + 1; early[next]; next++ {
			delete(early, next)
			taken, sum = taken+1, sum+next
		}
	}
	expect(sum == total*(total+1)/2+total*stages, "every item to pass every stage")
	meter.report(taken, nil)
}
