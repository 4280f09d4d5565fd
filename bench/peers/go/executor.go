package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	poolWorkers = 16
	poolQueue   = 1024
)

// executor is a worker pool.
func executor(total int) {
	var done atomic.Int64
	var group sync.WaitGroup
	job := func() {
		runtime.Gosched()
		done.Add(1)
	}
	meter := startMeter()
	jobs := make(chan func(), poolQueue)
	group.Add(poolWorkers)
	for worker := 0; worker < poolWorkers; worker++ {
		go func() {
			defer group.Done()
			for job := range jobs {
				job()
			}
		}()
	}
	for submitted := 0; submitted < total; submitted++ {
		jobs <- job
	}
	close(jobs)
	group.Wait()
	meter.report(int(done.Load()), nil)
}
