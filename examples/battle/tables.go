// Package battle holds the tables of the demo game's battle.
package battle

import _ "embed"

// Tables are the characters, scenes and skills.
//
//go:embed tables.json
var Tables []byte
