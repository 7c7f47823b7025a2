// An executor with the behaviors "hello" and "flaky".
//
//	TOCSIN_EXECUTOR_SECRET=… go run ./executor [HOST:PORT]
package main

import (
	"context"
	"crypto/subtle"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	pb "example.com/tocsin/gen/tocsin/v1"
)

type executor struct {
	pb.UnimplementedExecutorServiceServer
	secret string
}

// Execute runs one attempt. Its context ends when the attempt is cancelled or times out.
func (e *executor) Execute(ctx context.Context, run *pb.ExecuteRequest) (*pb.ExecuteResponse, error) {
	if !e.admits(ctx) {
		return nil, status.Error(codes.Unauthenticated, "the behavior's secret is missing or wrong")
	}
	// Sent before the work, the headers keep a proxy from reporting a crash as a known failure.
	if err := grpc.SendHeader(ctx, nil); err != nil {
		return nil, err
	}
	switch run.BehaviorId {
	case "hello":
		name, given := run.Arguments.AsMap()["name"]
		if !given {
			name = "world"
		}
		greeting := fmt.Sprintf("Hello, %v!", name)
		log.Printf("%q", greeting)
		return succeed(map[string]any{"greeting": greeting})
	case "flaky":
		if run.Attempt <= 2 {
			return fail(fmt.Sprintf("attempt %d fails on purpose", run.Attempt))
		}
		return succeed(map[string]any{"attempts": run.Attempt})
	}
	return fail(fmt.Sprintf("this executor has no behavior %q", run.BehaviorId))
}

func (e *executor) admits(ctx context.Context) bool {
	headers, _ := metadata.FromIncomingContext(ctx)
	sent := headers.Get("authorization")
	return len(sent) == 1 && subtle.ConstantTimeCompare([]byte(sent[0]), []byte("Bearer "+e.secret)) == 1
}

func succeed(values map[string]any) (*pb.ExecuteResponse, error) {
	result, err := structpb.NewStruct(values)
	if err != nil {
		// The work is done: an error now would have it done again.
		log.Printf("dropped a result: %v", err)
		return &pb.ExecuteResponse{}, nil
	}
	return &pb.ExecuteResponse{Outcome: &pb.ExecuteResponse_Result{Result: result}}, nil
}

func fail(message string) (*pb.ExecuteResponse, error) {
	failure := &pb.Failure{Message: message}
	return &pb.ExecuteResponse{Outcome: &pb.ExecuteResponse_Failure{Failure: failure}}, nil
}

func main() {
	secret := os.Getenv("TOCSIN_EXECUTOR_SECRET")
	if secret == "" {
		log.Fatal("set TOCSIN_EXECUTOR_SECRET to the behaviors' secret")
	}
	address := "127.0.0.1:7500"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	pb.RegisterExecutorServiceServer(server, &executor{secret: secret})

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	go func() {
		<-stop
		server.GracefulStop()
	}()
	log.Printf("serving hello, flaky on %s", listener.Addr())
	if err := server.Serve(listener); err != nil {
		log.Fatal(err)
	}
}
