//go:build go1.23

package main

import "iter"

const chainedFilters = 3

func init() {
	commands["generator-single"] = func() { generator(count(), 0) }
	commands["generator-chain"] = func() { generator(count(), chainedFilters) }
}

func numbers(total int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for number := 0; number < total && yield(number); number++ {
		}
	}
}

func addOne(source iter.Seq[int]) iter.Seq[int] {
	return func(yield func(int) bool) {
		source(func(number int) bool { return yield(number + 1) })
	}
}

// generator composes its filters as Go does, by plain calls, so only iter.Pull switches stacks.
func generator(total, filters int) {
	meter := startMeter()
	sequence := numbers(total)
	for added := 0; added < filters; added++ {
		sequence = addOne(sequence)
	}
	next, stop := iter.Pull(sequence)
	defer stop()
	taken := 0
	for number, more := next(); more; number, more = next() {
		expect(number == taken+filters, "the numbers in order")
		taken++
	}
	meter.report(taken, nil)
}
