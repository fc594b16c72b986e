// Embedded runs the main job on package local.
package main

import (
	"context"
	"flag"
	"log"

	"consumer/mainjob"

	"github.com/firn/firn/local"
)

func main() {
	skip := flag.Bool("skip-refresh", false, "leave the targets behind, to show that the job notices")
	flag.Parse()
	engine, err := local.Open()
	if err != nil {
		log.Fatal(err)
	}
	if err := mainjob.Run(context.Background(), engine.DB(), !*skip); err != nil {
		log.Fatal(err)
	}
}
