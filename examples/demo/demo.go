// Package demo holds the settings of the demo game, which `guildhall dev` applies the first time.
package demo

import "embed"

// Settings holds the files KIND/NAME.yaml.
//
//go:embed */*.yaml
var Settings embed.FS
