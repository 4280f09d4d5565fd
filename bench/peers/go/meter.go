package main

import (
	"encoding/json"
	"os"
	"sort"
	"syscall"
	"time"
)

type meter struct {
	cpu  int64
	wall time.Time
}

// cpuNanoseconds includes the children that have been waited for.
func cpuNanoseconds() int64 {
	var own, children syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &own))
	check(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children))
	return own.Utime.Nano() + own.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano()
}

func startMeter() meter {
	return meter{cpuNanoseconds(), time.Now()}
}

// report ends the window and prints the line that the driver reads. latencies may be nil.
func (start meter) report(operations int, latencies []time.Duration) {
	line := map[string]int64{
		"operations": int64(operations),
		"cpu_ns":     cpuNanoseconds() - start.cpu,
		"wall_ns":    time.Since(start.wall).Nanoseconds(),
	}
	if latencies != nil {
		sort.Slice(latencies, func(a, b int) bool { return latencies[a] < latencies[b] })
		line["p99_ns"] = latencies[len(latencies)*99/100].Nanoseconds()
	}
	check(json.NewEncoder(os.Stdout).Encode(line))
}
