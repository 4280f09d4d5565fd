package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// pauseForDriver stands still while the driver looks at this process's memory.
func pauseForDriver() {
	fmt.Println("paused")
	_, err := os.Stdin.Read(make([]byte, 1))
	check(err)
}

func million(tasks int) {
	var parked, ended atomic.Int64
	var group sync.WaitGroup
	release := make(chan struct{})
	park := func() {
		parked.Add(1)
		<-release
		ended.Add(1)
		group.Done()
	}
	pauseForDriver()
	group.Add(tasks)
	for task := 0; task < tasks; task++ {
		go park()
	}
	for parked.Load() < int64(tasks) {
		runtime.Gosched()
	}
	pauseForDriver()
	expect(ended.Load() == 0, "every goroutine to stay parked")
	close(release)
	group.Wait()
	fmt.Println(ended.Load())
}
