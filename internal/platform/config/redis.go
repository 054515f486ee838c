package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/rds"
)

var redisPrefix = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]*$`)

// Redis lets several processes serve a game.
type Redis struct {
	URL string `json:"url"`
	// Prefix begins the name of each of the game's keys and channels.
	Prefix string `json:"prefix"`
}

func (r *Redis) check() error {
	if err := rds.CheckURL(r.URL); err != nil {
		return fault.Field("redis.url (GUILDHALL_REDIS_URL)", "%s", err)
	}
	if len(r.Prefix) > 128 || !redisPrefix.MatchString(r.Prefix) {
		return fault.Field("redis.prefix (GUILDHALL_REDIS_PREFIX)", "expected a name that no other game has, of letters, digits and _ . : -")
	}
	return nil
}

// checkRedis ignores the URLs: one server has many spellings, and its channels span its databases.
func checkRedis(games []Game) error {
	for i, game := range games {
		if game.Redis == nil {
			continue
		}
		if err := game.Redis.check(); err != nil {
			return fmt.Errorf("game %s: %w", game.Name, err)
		}
		for _, other := range games[:i] {
			if other.Redis == nil {
				continue
			}
			if a, b := rds.Namespace(game.Redis.Prefix), rds.Namespace(other.Redis.Prefix); strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
				return fmt.Errorf("games %s and %s share a Redis prefix; give each its own", other.Name, game.Name)
			}
		}
	}
	return nil
}
