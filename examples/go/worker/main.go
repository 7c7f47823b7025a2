// A worker for the behavior "hello". It opens no port, and runs one attempt at a time.
//
//	go run ./worker [ENTITY…]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	pb "example.com/tocsin/gen/tocsin/v1"
)

// hello is the work. Its context ends when the attempt is cancelled or times out.
func hello(ctx context.Context, run *pb.ExecuteRequest) (*structpb.Struct, error) {
	name, given := run.Arguments.AsMap()["name"]
	if !given {
		name = "world"
	}
	greeting := fmt.Sprintf("Hello, %v!", name)
	log.Printf("%q", greeting)
	return structpb.NewStruct(map[string]any{"greeting": greeting})
}

type worker struct {
	tocsin pb.ExecutionServiceClient
	id     string
}

// deadline limits every call, and adds the token.
func deadline(limit time.Duration) grpc.DialOption {
	return grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any,
		connection *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if token := os.Getenv("TOCSIN_TOKEN"); token != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
		}
		return invoke(ctx, method, request, reply, connection, options...)
	})
}

func (w worker) poll(entities []string) []*pb.ExecuteRequest {
	asked := time.Now()
	request := &pb.PollAttemptsRequest{BehaviorIds: []string{"hello"}, EntityIds: entities, WorkerId: w.id}
	reply, err := w.tocsin.PollAttempts(context.Background(), request)
	if hopeless(err) {
		log.Fatalf("cannot poll: %v", err)
	} else if err != nil {
		log.Printf("will poll again: %v", err)
		time.Sleep(time.Second)
		return nil
	}
	age := time.Since(asked) - reply.Waited.AsDuration()
	if len(reply.Attempts) > 0 && age > reply.Attempts[0].Lease.AsDuration() {
		return nil // This process was suspended, and Tocsin has given up on the attempts.
	}
	return reply.Attempts
}

func (w worker) run(run *pb.ExecuteRequest) {
	ctx, cancel := context.WithTimeout(context.Background(), run.Timeout.AsDuration())
	defer cancel()
	go w.heartbeat(ctx, cancel, run)
	result, err := hello(ctx, run)
	ended, interrupted := time.Now(), ctx.Err() != nil
	cancel()

	report := &pb.CompleteExecutionRequest{AttemptToken: run.AttemptToken}
	report.Outcome = &pb.CompleteExecutionRequest_Result{Result: result}
	if err != nil {
		failure := &pb.Failure{Message: err.Error(), OutcomeUnknown: interrupted}
		report.Outcome = &pb.CompleteExecutionRequest_Failure{Failure: failure}
	}
	for {
		report.EndedAgo = durationpb.New(time.Since(ended))
		if _, err = w.tocsin.CompleteExecution(context.Background(), report); err == nil || hopeless(err) {
			return
		}
		log.Printf("will report again: %v", err)
		time.Sleep(time.Second)
	}
}

func (w worker) heartbeat(ctx context.Context, stop func(), run *pb.ExecuteRequest) {
	interval := run.Lease.AsDuration() / 3
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			call, cancel := context.WithTimeout(ctx, interval)
			reply, err := w.tocsin.HeartbeatExecution(call, &pb.HeartbeatExecutionRequest{AttemptToken: run.AttemptToken})
			cancel()
			if err == nil && reply.Cancelled {
				stop()
			}
		}
	}
}

func hopeless(err error) bool {
	switch status.Code(err) {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.Unauthenticated, codes.PermissionDenied:
		return true
	}
	return false
}

func main() {
	server := os.Getenv("TOCSIN_SERVER")
	if server == "" {
		server = "127.0.0.1:7420"
	}
	// From grpc-go 1.63 on, grpc.NewClient with insecure.NewCredentials() is preferred.
	connection, err := grpc.Dial(server, grpc.WithInsecure(), deadline(30*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()
	host, _ := os.Hostname()
	w := worker{pb.NewExecutionServiceClient(connection), fmt.Sprintf("%s-%d", host, os.Getpid())}

	// The poll is ended by Tocsin, since cancelling it could lose a reply that is on its way.
	stopping, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	go func() {
		for <-stopping.Done(); ; time.Sleep(time.Second) {
			w.tocsin.EndPolls(context.Background(), &pb.EndPollsRequest{WorkerId: w.id})
		}
	}()
	log.Printf("working on hello as %s", w.id)
	for stopping.Err() == nil {
		for _, run := range w.poll(os.Args[1:]) {
			w.run(run)
		}
	}
}
