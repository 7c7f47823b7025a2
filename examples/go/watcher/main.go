// Prints every change of an execution's state, and resumes by itself after an outage.
//
//	go run ./watcher
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "example.com/tocsin/gen/tocsin/v1"
)

// An idle server repeats its cursor every few seconds, so a stream this quiet is dead.
const silence = 15 * time.Second

// follow prints events until the stream fails, and keeps request.Cursor up to date.
func follow(server string, request *pb.WatchExecutionsRequest) error {
	// From grpc-go 1.63 on, grpc.NewClient with insecure.NewCredentials() is preferred.
	connection, err := grpc.Dial(server, grpc.WithInsecure())
	if err != nil {
		return err
	}
	defer connection.Close()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	if token := os.Getenv("TOCSIN_TOKEN"); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}

	stream, err := pb.NewExecutionServiceClient(connection).WatchExecutions(ctx, request)
	if err != nil {
		return err
	}
	for {
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		if request.Cursor == "" {
			log.Print("watching")
		}
		for _, event := range message.Events {
			state := strings.TrimPrefix(event.State.String(), "EXECUTION_STATE_")
			fmt.Println(event.ExecutionId, event.BehaviorId, state, event.Attempt)
		}
		request.Cursor = message.Cursor
		watchdog.Reset(silence)
	}
}

func hopeless(err error) bool {
	switch status.Code(err) {
	case codes.OutOfRange, codes.InvalidArgument, codes.Unauthenticated, codes.PermissionDenied:
		return true
	}
	return false
}

func main() {
	server := os.Getenv("TOCSIN_SERVER")
	if server == "" {
		server = "127.0.0.1:7420"
	}
	request := &pb.WatchExecutionsRequest{}
	for {
		err := follow(server, request)
		if request.Cursor == "" || hopeless(err) {
			log.Fatalf("cannot watch: %v", err)
		}
		log.Printf("will resume: %v", err)
		time.Sleep(time.Second)
	}
}
