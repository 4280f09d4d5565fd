package main

import (
	"fmt"
	"net"
)

func echoConnection(connection net.Conn) {
	defer connection.Close()
	data := make([]byte, 1024)
	for {
		size, err := connection.Read(data)
		if err != nil {
			return
		}
		if _, err := connection.Write(data[:size]); err != nil {
			return
		}
	}
}

func echo() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		connection, err := listener.Accept()
		check(err)
		go echoConnection(connection)
	}
}
