package main

import (
	"errors"

	"github.com/guildhall/guildhall/internal/platform/config"
)

// addresses says where a running server listens. Unlike load, it needs no database.
func (t *target) addresses(fromFolder bool) (config.Config, error) {
	if t.file != "" || fromFolder {
		return t.load()
	}
	c := config.Default()
	err := t.env.ApplyToProcess(&c)
	return c, err
}

// token returns the operator token with which to call a running server.
func (t *target) token() (token string, err error) {
	if token = t.env.Get("TOKEN"); token == "" && t.usesFolder() {
		token, err = t.folder().Token()
	}
	if token == "" && err == nil {
		err = errors.New("set GUILDHALL_TOKEN to an operator token, or name the folder of `guildhall dev` with --dir")
	}
	return token, err
}

// opsURL returns the address of the operator API.
func (t *target) opsURL() (string, error) {
	if url, addr := t.env.Get("OPS_URL"), t.env.Get("OPS_ADDR"); url != "" || addr != "" {
		return config.Config{OpsURL: url, OpsAddr: addr}.ConsoleOrigin(), nil
	}
	c, err := t.addresses(t.usesFolder())
	return c.ConsoleOrigin(), err
}
