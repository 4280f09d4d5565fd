package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	concurrency = 64
	bodySize    = 1024
)

func fetch(pool *http.Client, url string) {
	response, err := pool.Get(url)
	check(err)
	size, err := io.Copy(io.Discard, response.Body)
	check(err)
	check(response.Body.Close())
	if response.StatusCode != http.StatusOK || size != bodySize {
		log.Fatalf("%s: status %d with %d bytes", url, response.StatusCode, size)
	}
}

func client(list string) {
	text, err := os.ReadFile(list)
	check(err)
	urls := strings.Fields(string(text))
	latencies := make([]time.Duration, len(urls))
	pool := &http.Client{Transport: &http.Transport{
		MaxIdleConnsPerHost: concurrency,
		DisableCompression:  true,
	}}

	var taken, finished atomic.Int64
	var group sync.WaitGroup
	meter := startMeter()
	group.Add(concurrency)
	for worker := 0; worker < concurrency; worker++ {
		go func() {
			for i := taken.Add(1) - 1; i < int64(len(urls)); i = taken.Add(1) - 1 {
				startedAt := time.Now()
				fetch(pool, urls[i])
				latencies[i] = time.Since(startedAt)
				finished.Add(1)
			}
			group.Done()
		}()
	}
	group.Wait()
	meter.report(int(finished.Load()), latencies)
}
