// Package config reads what a process needs to start: addresses, databases and secrets.
// The numbers of a game are settings, and live in its database.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/input"
	"github.com/guildhall/guildhall/internal/platform/pg"
)

const minSecretBytes = 32

// Config is the configuration of one process.
type Config struct {
	Addr           string    `json:"addr,omitzero"`
	OpsAddr        string    `json:"opsAddr,omitzero"`
	CORSOrigins    []string  `json:"corsOrigins,omitzero"`
	TrustedProxies []Network `json:"trustedProxies,omitzero"`
	LimitFactor    float64   `json:"limitFactor,omitzero"`
	Log            Log       `json:"log,omitzero"`
	Games          []Game    `json:"games,omitzero"`
}

// Log says how a process logs.
type Log struct {
	Level  slog.Level `json:"level,omitzero"`
	Format string     `json:"format,omitzero"`
}

// Game is the configuration of one game.
type Game struct {
	Name            string   `json:"name"`
	DatabaseURL     string   `json:"databaseUrl,omitzero"`
	Secret          string   `json:"secret,omitzero"`
	PreviousSecrets []string `json:"previousSecrets,omitzero"`
	Rehearsal       bool     `json:"rehearsal,omitzero"`
	PoolSize        int32    `json:"poolSize,omitzero"`
}

// Network is an address range, or a single address.
type Network struct{ netip.Prefix }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Network) UnmarshalText(text []byte) error {
	if address, err := netip.ParseAddr(string(text)); err == nil {
		n.Prefix = netip.PrefixFrom(address, address.BitLen())
	} else if n.Prefix, err = netip.ParsePrefix(string(text)); err != nil {
		return errors.New("expected an address or a range, such as 10.0.0.0/8")
	}
	return nil
}

// Default returns the configuration of a process that has no game yet.
func Default() Config {
	return Config{Addr: "127.0.0.1:8080", OpsAddr: "127.0.0.1:8081", LimitFactor: 1, Log: Log{Format: "json"}}
}

// Load reads the file, if one is named, and then the environment.
func Load(file string, env Env) (Config, error) {
	c := Default()
	if file != "" {
		content, err := input.ReadFile(file)
		if err == nil {
			err = input.NewDecoder(reflect.TypeFor[Config]()).Decode(content, &c)
		}
		if err != nil {
			return c, fmt.Errorf("%s: %w", file, err)
		}
	}
	if err := env.applyToGames(&c); err != nil {
		return c, err
	}
	if err := env.ApplyToProcess(&c); err != nil {
		return c, err
	}
	return c, c.checkGames()
}

// CheckSecrets returns an error unless every game can sign tokens. Only a server needs that.
func (c Config) CheckSecrets() error {
	for _, game := range c.Games {
		if len(game.Secret) < minSecretBytes {
			return fmt.Errorf("game %s needs a secret of at least %d bytes: set GUILDHALL_SECRET, or its secret in the "+
				"configuration file; `openssl rand -hex 32` makes one", game.Name, minSecretBytes)
		}
		for _, previous := range game.PreviousSecrets {
			if len(previous) < minSecretBytes {
				return fmt.Errorf("game %s has a previous secret under %d bytes; remove it", game.Name, minSecretBytes)
			}
		}
	}
	return nil
}

// Pick returns the named game, or the only one if name is empty.
func (c Config) Pick(name string) (Game, error) {
	names := make([]string, len(c.Games))
	for i, game := range c.Games {
		if game.Name == name || name == "" && len(c.Games) == 1 {
			return game, nil
		}
		names[i] = game.Name
	}
	return Game{}, fmt.Errorf("choose a game with --game: %s", strings.Join(names, ", "))
}

func (c Config) checkProcess() error {
	for field, addr := range map[string]string{"addr (GUILDHALL_ADDR)": c.Addr, "opsAddr (GUILDHALL_OPS_ADDR)": c.OpsAddr} {
		if _, _, err := net.SplitHostPort(addr); err != nil {
			return fault.Field(field, "expected host:port, such as 127.0.0.1:8080")
		}
	}
	for _, origin := range c.CORSOrigins {
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host) {
			return fault.Field("corsOrigins", "expected * or an origin with no path, such as https://play.example.com, not %q", origin)
		}
	}
	if !(c.LimitFactor > 0) {
		return fault.Field("limitFactor (GUILDHALL_LIMIT_FACTOR)", "expected a number above 0")
	}
	if c.Log.Format != "json" && c.Log.Format != "text" {
		return fault.Field("log.format (GUILDHALL_LOG_FORMAT)", "expected json or text")
	}
	return nil
}

func (c Config) checkGames() error {
	names, databases := map[string]bool{}, map[string]string{}
	for _, game := range c.Games {
		if err := input.CheckName(game.Name); err != nil {
			return fmt.Errorf("the name of game %q: %w", game.Name, err)
		}
		if names[game.Name] {
			return fmt.Errorf("two games are named %s; rename one", game.Name)
		}
		names[game.Name] = true
		if game.DatabaseURL == "" {
			return fmt.Errorf("game %s needs a database: set GUILDHALL_DATABASE_URL, or its databaseUrl in the configuration file", game.Name)
		}
		database, err := pg.Identity(game.DatabaseURL)
		if err != nil {
			return fmt.Errorf("the database of game %s: %w", game.Name, err)
		}
		if other, shared := databases[database]; shared {
			return fmt.Errorf("games %s and %s share a database; give each its own", other, game.Name)
		}
		databases[database] = game.Name
		if game.PoolSize < 2 {
			return fmt.Errorf("the poolSize of game %s must be at least 2", game.Name)
		}
	}
	return nil
}
