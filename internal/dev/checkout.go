package dev

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"time"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/provider/paygate/testgate"
)

// startCheckout serves a gateway that takes no money, on this machine only.
func startCheckout(ctx context.Context) (_ *config.Paygate, stop func() error, _ error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	gateway := &config.Paygate{URL: "http://" + socket.Addr().String(), Merchant: "demo", Key: rand.Text(), Sandbox: true}
	server := &http.Server{Handler: testgate.New(gateway.Merchant, gateway.Key), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(socket) }() // It ends with stop.
	return gateway, server.Close, nil
}
