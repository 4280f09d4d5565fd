package main

func channel(trips int) {
	there, back := make(chan int), make(chan int)
	go func() {
		for number := range there {
			back <- number + 1
		}
	}()
	meter := startMeter()
	number := 0
	for trip := 0; trip < trips; trip++ {
		there <- number
		number = <-back
	}
	meter.report(number, nil)
}
