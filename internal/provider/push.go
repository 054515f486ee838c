package provider

import (
	"context"
	"time"
)

// Push is a notification for one device.
type Push struct {
	Token string
	// Package is the app's bundle id, and Sandbox marks the token of a development build. Only APNs needs them.
	Package string
	Sandbox bool

	Title, Body string
	// Data reaches the app as it is.
	Data map[string]string
	// CollapseID has the device show only the last of those that share it, so a repeat is harmless.
	CollapseID string
	// TTL is how long the service may keep it for a device that is offline.
	TTL time.Duration
}

// Pusher is a push service.
type Pusher interface {
	// Push fails with a *DeadToken, with a permanent fault that has the service's reason, or with an
	// error after which another attempt may succeed. A fault's RetryAfter then says when.
	Push(ctx context.Context, push Push) error
}

// DeadToken is a service's word that the app is gone from a device.
type DeadToken struct {
	Reason string
	// Since is when that was last true, if the service says. A token registered later is alive.
	Since time.Time
}

func (d *DeadToken) Error() string { return "the token is dead: " + d.Reason }
