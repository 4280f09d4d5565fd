package main

import "net/http"

func init() {
	commands["hello"] = func() { hello(argument()) }
}

func hello(address string) {
	text, textType := []byte("Hello, World!"), []string{"text/plain"}
	http.HandleFunc("/hello", func(response http.ResponseWriter, _ *http.Request) {
		response.Header()["Content-Type"] = textType
		response.Write(text)
	})
	check(http.ListenAndServe(address, nil))
}
