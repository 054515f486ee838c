package dev

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/platform/config"
	"github.com/guildhall/guildhall/internal/platform/envelope"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// DefaultFolder is where the data is kept unless another folder is named.
const DefaultFolder = Folder(".guildhall")

// Folder holds a development server's database, and what other commands need to find it.
type Folder string

// ConfigFile returns the path of the configuration that the server last ran with.
func (f Folder) ConfigFile() string { return f.path("guildhall.yaml") }

// Exists reports whether a development server has run here.
func (f Folder) Exists() bool {
	_, err := os.Stat(f.ConfigFile())
	return err == nil
}

// Token returns the admin token that the server left, or "".
func (f Folder) Token() (string, error) { return f.read("token") }

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) secret() (string, error) {
	secret, err := f.read("secret")
	if err != nil || secret != "" {
		return secret, err
	}
	secret = rand.Text() + rand.Text()
	return secret, f.write("secret", secret+"\n")
}

// envelopeKey returns the path of the folder's key, which it makes the first time.
func (f Folder) envelopeKey() (string, error) {
	const name = "envelope.pem"
	existing, err := f.read(name)
	if err != nil {
		return "", err
	}
	if existing == "" {
		key, err := envelope.GeneratePEM()
		if err == nil {
			err = f.write(name, string(key))
		}
		if err != nil {
			return "", err
		}
	}
	return filepath.Abs(f.path(name))
}

func (f Folder) writeConfig(c config.Config) error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return fmt.Errorf("encode the configuration: %w", err)
	}
	text, err := input.ToYAML(encoded)
	if err != nil {
		return fmt.Errorf("encode the configuration: %w", err)
	}
	return f.write("guildhall.yaml", "# Written by `guildhall dev` at each start, for the other commands to read.\n"+string(text))
}

func (f Folder) read(name string) (string, error) {
	content, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (f Folder) write(name, content string) error {
	return os.WriteFile(f.path(name), []byte(content), 0o600)
}
