package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
)

// lookup takes SERVER AT_ONCE COUNT, and asks no other server.
func lookup() {
	expect(len(os.Args) == 5, "three arguments")
	atOnce, err := strconv.Atoi(os.Args[3])
	check(err)
	total, err := strconv.ParseUint(os.Args[4], 10, 32)
	check(err)
	var dialer net.Dialer
	resolver := net.Resolver{
		PreferGo: true,
		Dial: func(limit context.Context, network, _ string) (net.Conn, error) {
			return dialer.DialContext(limit, network, os.Args[2])
		},
	}
	var begun, found atomic.Uint32
	var group sync.WaitGroup
	meter := startMeter()
	group.Add(atOnce)
	for worker := 0; worker < atOnce; worker++ {
		go func() {
			defer group.Done()
			for number := begun.Add(1); number <= uint32(total); number = begun.Add(1) {
				name := fmt.Sprintf("n%d.bench.test.", number)
				addresses, err := resolver.LookupIPAddr(context.Background(), name)
				check(err)
				address := binary.BigEndian.Uint32(addresses[0].IP.To4())
				expect(address == 0x7f000000+number, "the name's address")
				found.Add(1)
			}
		}()
	}
	group.Wait()
	meter.report(int(found.Load()), nil)
}
