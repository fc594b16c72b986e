// Minimal compiles a pipeline, and of firn imports package pipeline alone.
package main

import (
	"fmt"
	"log"

	"consumer/mainjob"
)

func main() {
	b, err := mainjob.Bundle()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("compiled", len(b.SQL()), "bytes of SQL")
}
