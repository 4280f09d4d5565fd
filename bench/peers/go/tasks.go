package main

import (
	"log"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	yieldingTasks = 64
	spawnBatch    = 1000
)

func yield(total int) {
	var yields, switches atomic.Int64
	var group sync.WaitGroup
	lastToRun := -1 // unsynchronised, as only one thread runs goroutines
	meter := startMeter()
	group.Add(yieldingTasks)
	for task := 0; task < yieldingTasks; task++ {
		go func(identity int) {
			done, switched := 0, 0
			for ; done < total/yieldingTasks; done++ {
				lastToRun = identity
				runtime.Gosched()
				if lastToRun != identity {
					switched++
				}
			}
			yields.Add(int64(done))
			switches.Add(int64(switched))
			group.Done()
		}(task)
	}
	group.Wait()
	if switches.Load() < yields.Load()/10*9 {
		log.Fatal("yields did not switch goroutines")
	}
	meter.report(int(yields.Load()), nil)
}

func spawn(total int) {
	var group sync.WaitGroup
	runs := 0 // unsynchronised, as only one thread runs goroutines
	countRun := func() {
		runs++
		group.Done()
	}
	meter := startMeter()
	for batch := 0; batch < total/spawnBatch; batch++ {
		group.Add(spawnBatch)
		for task := 0; task < spawnBatch; task++ {
			go countRun()
		}
		group.Wait()
	}
	meter.report(runs, nil)
}
