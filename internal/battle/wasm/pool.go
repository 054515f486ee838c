package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/guildhall/guildhall/internal/battle/engine"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// ErrClosed is the error of a call to a closed pool.
var ErrClosed = errors.New("the module's pool is closed")

// Pool is a module with its tables. It starts instances as calls need them.
type Pool struct {
	module *Module
	tables []byte
	turns  *semaphore.Weighted

	mu     sync.Mutex
	idle   []*instance
	closed bool
}

var _ engine.Engine = (*Pool)(nil)

// Start returns a pool, once a first instance has accepted the tables.
func (m *Module) Start(ctx context.Context, tables []byte) (*Pool, error) {
	first, err := m.instantiate(ctx, tables)
	if err != nil {
		if ctx.Err() == nil && !fault.Is(err, engine.CodeRefused) {
			err = invalid(err)
		}
		return nil, err
	}
	return &Pool{
		module: m, tables: bytes.Clone(tables), idle: []*instance{first},
		turns: semaphore.NewWeighted(int64(m.limits.Instances)),
	}, nil
}

// CalculatePower implements engine.Engine.
func (p *Pool) CalculatePower(ctx context.Context, request []byte) ([]byte, error) {
	return p.call(ctx, exportPower, request)
}

// CalculateBattle implements engine.Engine.
func (p *Pool) CalculateBattle(ctx context.Context, request []byte) ([]byte, error) {
	return p.call(ctx, exportBattle, request)
}

// Close waits for the calls that have begun, and frees the instances.
func (p *Pool) Close(ctx context.Context) error {
	all := int64(p.module.limits.Instances)
	if err := p.turns.Acquire(ctx, all); err != nil {
		return err
	}
	defer p.turns.Release(all)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, in := range p.idle {
		in.close(ctx)
	}
	p.idle, p.closed = nil, true
	return nil
}

func (p *Pool) call(ctx context.Context, e export, request []byte) ([]byte, error) {
	if err := p.turns.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.turns.Release(1)
	in, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, in.limits.Time, ErrTimeLimit)
	defer cancel()
	reply, err := in.exchange(ctx, e, request)
	if err != nil {
		in.close(ctx)
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, in)
	return reply, nil
}

func (p *Pool) take(ctx context.Context) (in *instance, err error) {
	p.mu.Lock()
	closed := p.closed
	if last := len(p.idle) - 1; last >= 0 {
		in, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	}
	p.mu.Unlock()
	if closed {
		return nil, ErrClosed
	}
	if in == nil {
		if in, err = p.module.instantiate(ctx, p.tables); err != nil {
			return nil, fmt.Errorf("start an instance: %w", err)
		}
	}
	return in, nil
}
